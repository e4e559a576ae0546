import convict from "convict";
import { isObject } from "../run/messages.ts";
import { clip } from "../text/clip.ts";
import { messageOf } from "../text/errors.ts";
import { mapLeaves } from "../text/json.ts";
import { Masker } from "../text/mask.ts";
import { didYouMean } from "../text/suggest.ts";
import { isCommentKey, valueAt } from "./files.ts";
import { exactUrl, type Format, proxyUrl, url, variables } from "./formats.ts";
import { type Env, NOT_HERE, revealed } from "./secrets.ts";
import { Ignored, type Leaf, leavesOf, type Schema, Setting, type Values } from "./setting.ts";

export interface Layer {
  source: string;
  values: unknown;
}

export interface Section {
  /** Its path in the file, ending in a dot; empty for the root. */
  at: string;
  envPrefix?: string;
  /** Weakest first. The environment beats them all, and flags beat the environment. */
  files: readonly Layer[];
  flags?: readonly Layer[];
}

export interface EffectiveValue {
  key: string;
  value: unknown;
  source: string;
  secret: boolean;
}

/** A value with its source. convict takes an array as a leaf, so it neither looks inside nor applies its lax coercion. */
type Offer = [value: unknown, source: string];

const DEFAULT = "default";

const isUnset = (value: unknown): boolean => [undefined, null, "", NOT_HERE].includes(value as string);

/** Reads sections of the configuration and gathers what there is to say, so that one run reports every mistake. */
export class Reader {
  readonly effective: EffectiveValue[] = [];
  /** What `file://` and `enc://` references have stood for. */
  readonly secrets: string[] = [];
  readonly errors: string[] = [];
  readonly warnings: string[] = [];
  /** Keys that are switched on and have no effect. */
  readonly lacking = new Set<string>();

  constructor(
    readonly env: Env,
    private readonly folder: string,
  ) {
    convict.addFormat({ name: "setting", validate: (given: unknown, { check }: convict.SchemaObj) => check(given) });
  }

  read<Shape extends Schema>(schema: Shape, { at, envPrefix, files, flags = [] }: Section): Values<Shape> {
    for (const layer of files) this.#checkKeys(schema, layer.values, at, layer.source);
    const leaves = leavesOf(schema, envPrefix).filter(({ node }) => node instanceof Setting);
    const accepted = new Map<string, unknown>();
    const definition = leaves.map((leaf) => {
      const check = (given: Offer | string): void => {
        accepted.set(leaf.path, this.#accept(at, leaf, typeof given === "string" ? [given, leaf.env ?? ""] : given));
      };
      // Marked sensitive so that convict never prints a value; `#accept` prints those that are safe.
      return [
        leaf.path,
        { format: "setting", default: [undefined, DEFAULT], env: leaf.env, sensitive: true, check },
      ] as const;
    });
    const config = convict<Record<string, unknown>>(nested(definition), { env: { ...this.env }, args: [] });

    const offers = ({ source, values }: Layer): [string, Offer][] =>
      leaves
        .map(({ path }): [string, Offer] => [path, [valueAt(values, path), source]])
        .filter(([, [value]]) => !isUnset(value));
    for (const layer of files) config.load(nested(offers(layer)));
    for (const [path, offer] of flags.flatMap(offers)) config.set(path, offer);
    try {
      config.validate({ allowed: "strict" });
    } catch (error) {
      this.errors.push(
        ...messageOf(error)
          .split("\n")
          .map((line) => at + line),
      );
    }
    return nested([...accepted]) as Values<Shape>;
  }

  /** Warns of each key at `path` that is not among `known`, where the names come from no schema. */
  expectKeys({ source, values }: Layer, path: string, known: readonly string[]): void {
    const section = path ? valueAt(values, path) : values;
    for (const key of Object.keys(isObject(section) ? section : {})) {
      if (!known.includes(key)) this.#warnOfKey(path && `${path}.`, key, source, didYouMean(key, known));
    }
  }

  #accept(at: string, { path, node, env }: Leaf, [given, source]: Offer): unknown {
    const { format, fallback, options } = node as Setting<unknown>;
    const secret = options.secret ?? false;
    let value = fallback;
    if (source !== DEFAULT) {
      value = format.read(secret ? this.#revealed(given, format) : given, source === env);
      if (value === undefined) {
        // A URL that does not parse may hold a login or a key, with no telling where.
        const hidden =
          secret || ([url, exactUrl, proxyUrl].some((each) => each === format) && /[@?]/.test(String(given)));
        const shown = hidden ? "the value" : clip(new Masker([]).json(given), 80);
        throw new Error(`${shown} (from ${source}) is not allowed. Expected ${format.allowed}.`);
      }
    }
    this.effective.push({ key: at + path, value, source, secret });
    return value;
  }

  /** Among a program's variables, `file:///…` is an address that is meant for the program. */
  #revealed(given: unknown, format: Format<unknown>): unknown {
    return mapLeaves(given, (leaf) =>
      format === variables && String(leaf).startsWith("file:///")
        ? leaf
        : revealed(leaf, this.folder, this.env, this.secrets),
    );
  }

  #checkKeys(schema: Schema, values: unknown, at: string, source: string): void {
    if (values === undefined || values === null) return;
    if (!isObject(values)) {
      this.errors.push(`${at.slice(0, -1)}: the value (from ${source}) is not allowed. Expected an object.`);
      return;
    }
    for (const [key, value] of Object.entries(values)) {
      const node = Object.hasOwn(schema, key) ? schema[key] : undefined;
      if (node instanceof Ignored) {
        if (node.isOn(value)) this.lacking.add(at + key);
      } else if (node && !(node instanceof Setting)) {
        this.#checkKeys(node, value, `${at}${key}.`, source);
      } else if (!node) {
        this.#warnOfKey(at, key, source, this.#hint(key, schema, at));
      }
    }
  }

  #warnOfKey(at: string, key: string, source: string, hint: string): void {
    if (isCommentKey(key)) return;
    // In YAML, a missing space after the colon makes the value, often a secret, part of the key.
    const shown = key.replace(/([:=\s])(?!\d{1,3}$).+/s, "$1...");
    this.warnings.push(`Unknown key ${at}${shown} in ${source} is ignored.${hint}`);
  }

  /** A key is either misspelt, or spelt right and one level too high. */
  #hint(key: string, schema: Schema, at: string): string {
    const deeper = leavesOf(schema)
      .find(({ path }) => path.split(".").includes(key))
      ?.path.split(".");
    return deeper
      ? ` Did you mean ${at}${deeper.slice(0, deeper.indexOf(key) + 1).join(".")}?`
      : didYouMean(key, Object.keys(schema));
  }
}

/** Builds objects from dotted paths, which come from a schema and never from a file. */
function nested(entries: readonly (readonly [string, unknown])[]): Record<string, never> {
  const root: Record<string, unknown> = {};
  for (const [path, value] of entries) {
    const keys = path.split(".");
    let parent = root;
    for (const key of keys.slice(0, -1)) {
      parent[key] ??= {};
      parent = parent[key] as Record<string, unknown>;
    }
    parent[keys.at(-1) ?? path] = value;
  }
  return root as Record<string, never>;
}
