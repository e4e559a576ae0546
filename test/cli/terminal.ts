import { stripVTControlCharacters } from "node:util";
import { expect } from "vitest";
import { eventually } from "../support/http.ts";

const AS_TERMINAL = `data:text/javascript,
  Object.assign(process.stdin, { isTTY: true, setRawMode() {} });
  Object.assign(process.stdout, { isTTY: true, columns: 300, rows: 100 });`;

/** The built command, with pipes that it takes for a terminal, and a person who reads before they type. */
export function atTerminal(site, args, env) {
  const running = site.spawn(args, { node: ["--import", AS_TERMINAL], env: { NO_COLOR: "1", ...env } });
  let read = 0;
  const screen = () => stripVTControlCharacters(running.stdout.slice(read));
  const sees = (text) => eventually(() => expect(screen(), running.stderr).toContain(text));
  const press = (keys) => {
    read = running.stdout.length;
    running.child.stdin.write(keys);
  };
  return Object.assign(running, {
    sees,
    press,
    async answer(question, keys = "") {
      await sees(question);
      press(`${keys}\r`);
    },
    async choose(question, label) {
      await sees(question);
      const marked = () => [...screen().matchAll(/● (.*)/g)].at(-1)?.[1].trim();
      while ((await eventually(() => marked().toString())) !== label) press("\x1b[B");
      press("\r");
    },
  });
}
