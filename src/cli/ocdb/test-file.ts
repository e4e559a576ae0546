import { isObject } from "../../run/messages.ts";
import { messageOf } from "../../text/errors.ts";
import { parsedJson } from "../../text/json.ts";
import { type Expectation, expectationsOf } from "./expectations.ts";
import { readImportSource } from "./import-source.ts";

export interface TestFile {
  path: string;
  jsonl: string;
  expectations: Expectation[];
}

const isHeader = (entry: unknown): boolean => isObject(entry) && entry.format === "picoclaw-ts-export";

function expectationsIn(entry: unknown): Expectation[] {
  if (!isObject(entry)) throw new Error("It is not a JSON object.");
  const { type, ...stated } = entry;
  if (type === undefined && (isHeader(entry) || "event" in entry)) return [];
  if (type !== "expect") throw new Error('It is no part of the export, and does not have "type":"expect".');
  if (Object.keys(stated).length === 0) throw new Error("It expects nothing.");
  return expectationsOf(stated);
}

/** Stricter than an import, which keeps what it can: a line that is lost here may be the one that would have failed. */
export async function readTestFile(path: string): Promise<TestFile> {
  const jsonl = await readImportSource(path);
  const lines = jsonl
    .split("\n")
    .flatMap((line, index) => (line.trim() ? { number: index + 1, entry: parsedJson(line) } : []));
  const exports = lines.filter(({ entry }) => isHeader(entry)).length;
  if (exports === 0) throw new Error(`${path} is not an export. ocdb export RUN > FILE makes one.`);
  if (exports > 1) throw new Error(`${path} holds ${exports} exports. A test is one export in a file of its own.`);
  const expectations = lines.flatMap(({ number, entry }) => {
    try {
      return expectationsIn(entry);
    } catch (error) {
      throw new Error(`${path}, line ${number}: ${messageOf(error)}`);
    }
  });
  return { path, jsonl, expectations };
}
