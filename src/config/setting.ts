import { isObject } from "../run/messages.ts";
import { boolean, type Format } from "./formats.ts";

interface Options {
  /** Another variable than the one that the path gives. */
  env?: string;
  /** Never shown, and may be written as `file://…` or `enc://…`. */
  secret?: boolean;
  /** Stands in the reference for a default that is worked out later. */
  defaultText?: string;
}

export class Setting<Value> {
  constructor(
    readonly format: Format<Value>,
    readonly fallback: Value,
    readonly doc: string,
    readonly options: Options = {},
  ) {}
}

export function setting<Value>(
  format: Format<Value>,
  fallback: NoInfer<Value>,
  doc: string,
  options?: Options,
): Setting<Value> {
  return new Setting(format, fallback, doc, options);
}

export function optional<Value>(format: Format<Value>, doc: string, options?: Options): Setting<Value | undefined> {
  return new Setting<Value | undefined>(format, undefined, doc, options);
}

/** A key that is known but has no effect here. It earns a warning when `isOn` says that the operator expects one. */
export class Ignored {
  constructor(readonly isOn: (value: unknown) => boolean) {}
}

export function switchedOn(value: unknown): boolean {
  if (isObject(value)) return "enabled" in value ? switchedOn(value.enabled) : Object.values(value).some(switchedOn);
  if (Array.isArray(value)) return value.some(switchedOn);
  return boolean.read(value, false) ?? Boolean(value);
}

/** Features that we lack. */
export function lacking(...keys: string[]): Record<never, never> {
  return Object.fromEntries(keys.map((key) => [key, new Ignored(switchedOn)]));
}

/** Keys that only tune a feature that we lack, or that are read elsewhere. */
export function inert(...keys: string[]): Record<never, never> {
  return Object.fromEntries(keys.map((key) => [key, new Ignored(() => false)]));
}

export interface Schema {
  readonly [key: string]: Setting<unknown> | Ignored | Schema;
}

export type Values<Section> = {
  [Key in keyof Section as Section[Key] extends Ignored ? never : Key]: Section[Key] extends Setting<infer Value>
    ? Value
    : Values<Section[Key]>;
};

export interface Leaf {
  path: string;
  node: Setting<unknown> | Ignored;
  env?: string;
}

/** The variable that a key's path gives. */
export function variableOf(envPrefix: string, path: string): string {
  return (
    envPrefix +
    path
      .replace(/^settings\./, "")
      .replaceAll(".", "_")
      .toUpperCase()
  );
}

/** Every key of a schema with its environment variable. With no prefix, there are no variables. */
export function leavesOf(schema: Schema, envPrefix?: string, parent = ""): Leaf[] {
  return Object.entries(schema).flatMap(([key, node]): Leaf[] => {
    const path = parent + key;
    if (!(node instanceof Setting || node instanceof Ignored)) return leavesOf(node, envPrefix, `${path}.`);
    const derived = envPrefix && variableOf(envPrefix, path);
    return [{ path, node, env: (node instanceof Setting && node.options.env) || derived }];
  });
}
