import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "../../src/config/load.ts";
import { Masker } from "../../src/text/mask.ts";
import { toolboxFor } from "../../src/tools/toolbox.ts";
import { writeTo } from "./harness.ts";

export const SECRET = "a-configured-dummy-secret";

/** A member's tools under the given settings, as `use(name, args)`. A thrown error comes back as the loop reports it. */
export async function toolsIn(folder, settings = {}) {
  const root = join(folder, "work");
  mkdirSync(root, { recursive: true });
  writeTo(join(folder, "config.json"), JSON.stringify(settings));
  const { config, env } = await loadConfig({ PICOCLAW_HOME: folder, PATH: process.env.PATH });
  const { tools } = toolboxFor({ config, env, userAgent: "test", trust: "member", remote: true });
  const context = { root, signal: new AbortController().signal, redact: new Masker([SECRET]).redact };
  const use = (name, args) =>
    tools
      .find((tool) => tool.name === name)
      .run(args, context)
      .catch((error) => ({ outcome: "failed", text: error.message }));
  return { root, use, tools };
}
