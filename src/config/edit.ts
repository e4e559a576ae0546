import { chmod, chown, mkdir, readFile, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { JSONPath } from "jsonc-parser";
import type { Document } from "yaml";
import { messageOf } from "../text/errors.ts";
import { readJson, readYaml, withLineFeeds } from "./files.ts";
import { withoutValue, withValue } from "./json-text.ts";
import { CONFIG_VERSION } from "./upgrade.ts";

/** Undefined as the value removes the key. In a list, the index -1 appends. */
export type Change = readonly [path: JSONPath, value: unknown];

export const keyOf = (path: JSONPath): string =>
  path.map((part, index) => (typeof part === "number" ? `[${part}]` : index > 0 ? `.${part}` : part)).join("");

interface Rewrite {
  exists: boolean;
  /** Without it, a file keeps its mode. */
  mode?: number;
  change(text: string): string;
  /** Throws if the new file could not be read. */
  verify(path: string): Promise<unknown>;
}

/** The file is replaced whole or not at all, and a link to it stays a link. */
async function rewrite(path: string, { exists, mode, change, verify }: Rewrite): Promise<void> {
  const target = exists ? await realpath(path) : path;
  const source = exists ? await readFile(target, "utf8") : "";
  const mark = source.startsWith("\uFEFF") ? "\uFEFF" : "";
  const draft = `${target}.${process.pid}.tmp`;
  try {
    await mkdir(dirname(target), { recursive: true, mode: 0o700 });
    await writeFile(draft, mark + change(source.slice(mark.length)), { mode: 0o600, flush: true });
    const old = await stat(exists ? target : dirname(target));
    if (exists) await chmod(draft, mode ?? old.mode);
    // Under sudo, the service's own user must still be able to read it.
    if (process.getuid?.() === 0) await chown(draft, old.uid, old.gid);
    await verify(draft);
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw new Error(`Cannot save ${path}: ${messageOf(error)}`);
  }
}

/**
 * Changes the text and not what was read from it, so that comments, layout and unknown keys survive, and nothing
 * from the environment can end up in the file.
 */
export async function editConfig(path: string, changes: readonly Change[]): Promise<void> {
  const { document, duplicates } = await readJson(path);
  const twice = duplicates.find((key) =>
    changes.some(([at]) => at.some((_, end) => keyOf(at.slice(0, end + 1)) === key)),
  );
  if (twice) throw new Error(`${twice} stands more than once in ${path}. Remove all but one, and try again.`);
  const apply = (text: string, [at, value]: Change): string =>
    value === undefined ? withoutValue(text, at) : withValue(text, at, value);
  const blank = Object.keys(document ?? {}).length === 0;
  await rewrite(path, {
    exists: Boolean(document),
    change: (text) =>
      [...(blank ? [[["version"], CONFIG_VERSION] as Change] : []), ...changes].reduce(
        apply,
        text.trim() ? text : "{}\n",
      ),
    verify: readJson,
  });
}

/** Sets keys in `.security.yml`, and leaves it readable by its owner alone. */
export async function editSecurity(path: string, changes: readonly Change[]): Promise<void> {
  const { default: yaml } = await import("yaml");
  await rewrite(path, {
    exists: Boolean(await readYaml(path)),
    mode: 0o600,
    change(text) {
      // In this schema all is text, so what is there is written back as it was spelt.
      const document = yaml.parseDocument(withLineFeeds(text), { schema: "failsafe" }) as Document;
      if (!yaml.isCollection(document.contents)) document.contents = document.createNode({});
      for (const [at, value] of changes) {
        for (const parent of at.slice(1).map((_, end) => at.slice(0, end + 1))) {
          const node = document.getIn(parent, true);
          if (yaml.isScalar(node))
            document.setIn(parent, Object.assign(document.createNode({}), { commentBefore: node.comment }));
        }
        const node = document.createNode(value);
        yaml.visit(node, { Scalar: (_, scalar) => void Object.assign(scalar, { type: "QUOTE_DOUBLE" }) });
        document.setIn(at, node);
      }
      return document.toString({ lineWidth: 0 }).replaceAll("\n", text.includes("\r\n") ? "\r\n" : "\n");
    },
    verify: readYaml,
  });
}
