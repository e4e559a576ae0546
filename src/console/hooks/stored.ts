import { useState } from "preact/hooks";
import { parsedJson } from "../../text/json.ts";
import { useListener } from "./listener.ts";

const keyOf = (name: string): string => `picoclaw.${name}`;

export const readStored = <Value>(name: string, initial: Value): Value =>
  (parsedJson(localStorage.getItem(keyOf(name)) ?? "") as Value | undefined) ?? initial;

export const writeStored = (name: string, value: unknown): void =>
  localStorage.setItem(keyOf(name), JSON.stringify(value));

/** State that outlives the page, and that all its tabs share. */
export function useStored<Value>(name: string, initial: Value): [Value, (value: Value) => void] {
  const [value, setValue] = useState(() => readStored(name, initial));
  useListener(window, "storage", (event: StorageEvent) => {
    if (event.key === keyOf(name)) setValue(readStored(name, initial));
  });
  return [
    value,
    (next) => {
      setValue(next);
      writeStored(name, next);
    },
  ];
}
