// What traces cost in disk, how finding one scales, and how the console copes. docs/performance.md has the method.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { benchConsole } from "./console.mjs";
import { benchDisk } from "./disk.mjs";
import { benchLookup } from "./lookup.mjs";

const BENCHES = new Map([
  ["disk", benchDisk],
  ["lookup", benchLookup],
  ["console", benchConsole],
]);

const chosen = process.argv.length > 2 ? process.argv.slice(2) : [...BENCHES.keys()];
const unknown = chosen.find((name) => !BENCHES.has(name));
if (unknown !== undefined) {
  console.error(`There is no bench ${unknown}. Name ${[...BENCHES.keys()].join(" or ")}, or nothing for all.`);
  process.exit(1);
}

console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}`);
const folder = mkdtempSync(join(tmpdir(), "picoclaw-bench-"));
// On the way out by any road, since the large store takes over a gigabyte.
process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
process.on("SIGINT", () => process.exit(130));

const missed = [];
for (const name of chosen) missed.push(...(await BENCHES.get(name)(folder)));
console.log(missed.length > 0 ? `\nMissed: ${missed.join("; ")}` : "\nEvery target is met.");
process.exitCode = missed.length > 0 ? 1 : 0;
