import type { Context } from "preact";
import { useContext } from "preact/hooks";

export function useProvided<Value>(context: Context<Value | undefined>): Value {
  const value = useContext(context);
  if (value === undefined) throw new Error("A part of the page is outside its provider.");
  return value;
}
