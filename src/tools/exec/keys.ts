import type { Session } from "./session.ts";

type Press = (session: Session) => void | Promise<void>;

const typing =
  (text: string): Press =>
  (session) =>
    session.write(text);

/** The keys that mean something to a program that has no terminal. */
const KEYS = new Map<string, Press>([
  ["enter", typing("\n")],
  ["tab", typing("\t")],
  ["space", typing(" ")],
  ["ctrl-c", (session) => session.interrupt()],
  ["ctrl-d", (session) => session.closeInput()],
]);

export const KEY_NAMES = [...KEYS.keys()].join(", ");

/** Presses all of them, or none if one is unknown. */
export async function pressKeys(session: Session, keys: string): Promise<void> {
  const presses = (keys.match(/[^\s,]+/g) ?? [keys]).map((key) => {
    const press = KEYS.get(key.toLowerCase().replace(/^(c-|ctrl\+|\^)/, "ctrl-"));
    if (!press)
      throw new Error(`"${key}" cannot be sent without a terminal.\nThe keys are ${KEY_NAMES}. Send text with write.`);
    return press;
  });
  for (const press of presses) await press(session);
}
