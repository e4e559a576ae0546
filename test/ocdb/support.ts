import { expect } from "vitest";
import { clientOf, runOf } from "../support/debug.ts";

export const PRICED = { model: { price: { input: 1000, output: 10_000 } } };

/** Options that make `ocdb` take its pipes for a terminal. */
export const terminal = (columns, env) => ({
  env,
  node: [
    "--import",
    `data:text/javascript,for (const s of [process.stdout, process.stderr]) Object.assign(s, { isTTY: true, columns: ${columns} });`,
  ],
});

/** Asks in the chat, and resolves with the run's id once all is delivered. */
export async function turn(chat, question, options) {
  chat.say(question, options);
  const { runId } = await runOf(clientOf(chat.site), question);
  await chat.settled();
  return runId;
}

/** The output of a command that must succeed. */
export async function shown(site, ...args) {
  const { code, stdout, stderr } = await site.ocdb(...args);
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

export const json = async (site, ...args) => JSON.parse(await shown(site, ...args, "--json"));

/** The message of a command that must fail, and print nothing else. */
export async function refused(site, ...args) {
  const { code, stdout, stderr } = await site.ocdb(...args);
  expect({ code, stdout }, stderr).toEqual({ code: 1, stdout: "" });
  expect(stderr).toMatch(/^Error: .+\n(.+\n)?$/);
  return stderr;
}

/** Runs the first command that some output recommends with these words in it. */
export function follow(site, output, words) {
  const hints = [...output.matchAll(/^ +ocdb (.+?)(?: {2}#.*)?$/gm)].map(([, command]) => command);
  return shown(site, ...hints.find((command) => command.includes(words)).split(" "));
}

/** The lines under a heading. */
export const section = (output, title) => output.split("\n\n").find((part) => part.startsWith(title)) ?? "";
