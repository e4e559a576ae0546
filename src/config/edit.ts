import type { JSONPath } from "jsonc-parser";
import type { Document } from "yaml";
import { type Draft, draftOf, writeDrafts } from "./drafts.ts";
import { readJson, readYaml, withLineFeeds } from "./files.ts";
import { withoutValue, withValue } from "./json-text.ts";
import { CONFIG_VERSION } from "./upgrade.ts";

/** Undefined as the value removes the key. In a list, the index -1 appends. */
export type Change = readonly [path: JSONPath, value: unknown];

export const keyOf = (path: JSONPath): string =>
  path.map((part, index) => (typeof part === "number" ? `[${part}]` : index > 0 ? `.${part}` : part)).join("");

/**
 * Changes the text and not what was read from it, so that comments, layout and unknown keys survive, and nothing
 * from the environment can end up in the file.
 */
export async function draftConfig(path: string, changes: readonly Change[]): Promise<Draft> {
  const { document, duplicates } = await readJson(path);
  const twice = duplicates.find((key) =>
    changes.some(([at]) => at.some((_, end) => keyOf(at.slice(0, end + 1)) === key)),
  );
  if (twice) throw new Error(`${twice} stands more than once in ${path}. Remove all but one, and try again.`);
  const apply = (text: string, [at, value]: Change): string =>
    value === undefined ? withoutValue(text, at) : withValue(text, at, value);
  const blank = Object.keys(document ?? {}).length === 0;
  return draftOf(path, {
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
export async function draftSecurity(path: string, changes: readonly Change[]): Promise<Draft> {
  const { default: yaml } = await import("yaml");
  return draftOf(path, {
    exists: Boolean(await readYaml(path)),
    mode: 0o600,
    change(text) {
      // In this schema all is text, so what is there is written back as it was spelt.
      const document = yaml.parseDocument(withLineFeeds(text), { schema: "failsafe" }) as Document;
      if (!yaml.isCollection(document.contents)) document.contents = document.createNode({});
      for (const [at, value] of changes) {
        if (value === undefined) {
          if (document.hasIn(at)) document.deleteIn(at);
          continue;
        }
        for (const parent of at.slice(1).map((_, end) => at.slice(0, end + 1))) {
          const node = document.getIn(parent, true);
          if (yaml.isScalar(node))
            document.setIn(parent, Object.assign(document.createNode({}), { commentBefore: node.comment }));
        }
        // A map that was emptied is written as `{}`, and what went into it would stay on that line.
        for (const end of at.keys()) {
          const parent = document.getIn(at.slice(0, end), true);
          if (yaml.isMap(parent) && parent.items.length === 0) parent.flow = false;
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

export async function editConfig(path: string, changes: readonly Change[]): Promise<void> {
  await writeDrafts([await draftConfig(path, changes)]);
}
