import { useState } from "preact/hooks";
import { parsedJson } from "../../text/json.ts";
import { useListener } from "./listener.ts";

/** State that outlives the page, and that all its tabs share. */
export function useStored<Value>(name: string, initial: Value): [Value, (value: Value) => void] {
  const key = `picoclaw.${name}`;
  const read = (): Value => (parsedJson(localStorage.getItem(key) ?? "") as Value | undefined) ?? initial;
  const [value, setValue] = useState(read);
  useListener(window, "storage", (event: StorageEvent) => {
    if (event.key === key) setValue(read());
  });
  return [
    value,
    (next) => {
      setValue(next);
      localStorage.setItem(key, JSON.stringify(next));
    },
  ];
}
