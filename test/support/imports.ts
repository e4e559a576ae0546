import { join } from "node:path";
import { readImportSource } from "../../src/cli/ocdb/import-source.ts";
import { clientOf } from "./debug.ts";
import { test as base, writeTo } from "./harness.ts";

export const jsonl = (lines) =>
  lines.map((line) => `${typeof line === "string" ? line : JSON.stringify(line)}\n`).join("");

export const linesIn = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

/** A running gateway's client, with what the tests of import ask of it. */
export async function importerAt(site, config) {
  const gateway = await site.configure(config).gateway();
  const client = clientOf(site);
  /** Resolves with the result, and with the trace of each of its runs. */
  async function text(content) {
    const result = await client.importTrajectory(content);
    const traces = await Promise.all(result.runIds.map(async (id) => (await client.getTrace(id)).trace));
    return { ...result, traces, runs: traces.map(({ run }) => run) };
  }
  return {
    gateway,
    client,
    text,
    lines: (lines) => text(jsonl(lines)),
    /** Writes files by name, and imports the one at `path`. */
    async files(path, files = {}) {
      for (const [name, content] of Object.entries(files)) writeTo(join(site.folder, name), content);
      return text(await readImportSource(join(site.folder, path)));
    },
    /** What the model had before it in a run's first round, as `role: text`. */
    async context({ runId }) {
      const { checkpoint } = await client.getCheckpoint(runId, "before_model_call");
      return checkpoint.messages.map(({ role, content }) => `${role}: ${content}`);
    },
  };
}

export const test = base.extend({ importer: async ({ site }, use) => use(await importerAt(site)) });

export const LIVE = { modelOverride: { model: "test" } };
