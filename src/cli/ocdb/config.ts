import { rmSync } from "node:fs";
import { type Command, Option } from "commander";
import {
  type Address,
  type Connection,
  connection,
  hostName,
  portNumber,
  saveAddress,
  savedAddress,
  savedFile,
  tokenSource,
} from "./connection.ts";
import type { JsonFlag } from "./options.ts";
import { dim, Page, printJson, styled } from "./view/page.ts";

interface Flags extends JsonFlag, Partial<Address> {
  reset?: boolean;
}

function show(page: Page, { host, port, sources }: Connection, token: string | null): void {
  page.fields([
    ["Host", [host, dim(` (${sources.host})`)]],
    ["Port", [String(port), dim(` (${sources.port})`)]],
    ["Token", token ? ["set", dim(` (${token})`)] : ["none", dim(" (set OCDT_TOKEN, or start the gateway once)")]],
  ]);
}

function config({ json, reset, ...given }: Flags): void {
  const keys = (["host", "port"] as const).filter((key) => key in given);
  if (reset) rmSync(savedFile(), { force: true });
  if (keys.length > 0) saveAddress({ ...savedAddress(), ...given });
  const now = connection();
  const { sources } = now;
  const token = tokenSource();
  const page = new Page();
  if (!json && (reset || keys.length > 0)) page.line(reset ? "Nothing is saved now." : "Saved.", styled("green", "✓ "));
  if (json) printJson({ ...now, sources: { ...sources, token } });
  else show(page, now, token);
  for (const key of keys)
    if (sources[key] !== savedFile()) console.error(`${sources[key]} overrides the saved ${key} while it is set.`);
}

export function addConfig(program: Command): void {
  program
    .command("config")
    .description("show where ocdb connects, or save another address")
    .option("--host <host>", "save the debug service's host", hostName)
    .option("--port <port>", "save its port", portNumber)
    .addOption(new Option("--reset", "forget what was saved").conflicts(["host", "port"]))
    .action(config);
}
