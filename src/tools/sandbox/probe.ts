import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Config } from "../../config/schema.ts";
import type { Env } from "../../config/secrets.ts";
import { clip, firstLine } from "../../text/clip.ts";
import { isWithin, realTarget } from "../fence.ts";
import { type Layer, optionsFor } from "./layout.ts";
import { foldersOn, layersAt, programLayers } from "./programs.ts";

export interface Bubblewrap {
  /** Absolute, and found once: a command must not be able to put another in its place. */
  program: string;
  /** What every command gets. */
  layers: readonly Layer[];
  /** The real paths of all agents' workspaces. */
  workspaces: readonly string[];
}

export interface NoSandbox {
  why: string;
  remedy: string;
}

const PROBE_SECONDS = 5;

/** Undefined if a shell ran, as the second process of a namespace of its own. */
function troubleWith({ program, layers }: Bubblewrap): Promise<string | undefined> {
  const args = [...optionsFor(layers), "--chdir", "/", "/bin/sh", "-c", "echo $$"];
  return new Promise((resolve) => {
    execFile(program, args, { env: {}, timeout: PROBE_SECONDS * 1000, killSignal: "SIGKILL" }, (error, out, errors) => {
      if (!error) resolve(out.trim() === "2" ? undefined : "it did not isolate a trial command");
      else if (error.killed) resolve(`no answer within ${PROBE_SECONDS} s`);
      else resolve(clip(firstLine(errors), 200) || `it ended with ${error.code ?? error.signal}`);
    });
  });
}

/** Tries a command, since a kernel, a security module or a container may forbid what an installed bubblewrap needs. */
export async function findSandbox({ agents, agent_list, tools }: Config, env: Env): Promise<Bubblewrap | NoSandbox> {
  if (!agents.defaults.restrict_to_workspace)
    return { why: "agents.defaults.restrict_to_workspace is false", remedy: "set it to true" };
  if (tools.exec.sandbox === "off") return { why: "tools.exec.sandbox is off", remedy: "set it to auto" };
  if (process.platform !== "linux") return { why: "bubblewrap needs Linux", remedy: "run the gateway there" };

  const workspaces = await Promise.all(agent_list.map(({ workspace }) => realTarget(workspace).catch(() => workspace)));
  const found = foldersOn(env.PATH)
    .map((folder) => join(folder, "bwrap"))
    .filter((file) => existsSync(file));
  const program = (await Promise.all(found.map((file) => realpath(file)))).find(
    (file) => file.startsWith("/usr/") || !workspaces.some((workspace) => isWithin(file, workspace)),
  );
  if (!program) return { why: "bwrap is not on PATH", remedy: "install the bubblewrap package" };

  const userHome = await realpath(homedir()).catch(() => homedir());
  const scratch = ["/tmp", "/var/tmp", ...(userHome === "/" ? [] : [homedir()])];
  const layers = await Promise.all([
    programLayers(env.PATH, userHome, [...workspaces, ...agent_list.map(({ workspace }) => workspace)]),
    ...scratch.map((path) => layersAt(path, "scratch")),
  ]);
  const bubblewrap = { program, layers: layers.flat(), workspaces };
  const trouble = await troubleWith(bubblewrap);
  return trouble
    ? { why: `bwrap fails (${trouble})`, remedy: "allow it user namespaces, as docs/sandbox.md describes" }
    : bubblewrap;
}
