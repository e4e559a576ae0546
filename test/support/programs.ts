import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { transformSync } from "esbuild";

const COMMANDS = { curl: "sh", typescript: process.execPath, python: "python3" };

/** Runs a program that the playground has exported, with no variables but these. Rejects unless it exits with 0. */
export function runExported(folder, language, source, variables) {
  const path = join(folder, `exported-${language}`);
  // Node 20 cannot strip types itself.
  writeFileSync(path, language === "typescript" ? transformSync(source, { loader: "ts" }).code : source);
  return promisify(execFile)(COMMANDS[language], [path], { env: { PATH: process.env.PATH, ...variables } });
}
