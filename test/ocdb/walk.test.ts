import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { systemOf } from "../support/agents.ts";
import { test } from "../support/contract.ts";
import { calls, says } from "../support/model.ts";
import { turn } from "./support.ts";

const PAGE = readFileSync(new URL("../../docs/debugging.md", import.meta.url), "utf8");
const blocks = (kind) => [...PAGE.matchAll(new RegExp(`^\`\`\`${kind}\n(.+?)\n\`\`\``, "gms"))].map(([, text]) => text);

/** Reads the file that its instructions name, and guesses if that fails. */
function shopkeeper(body) {
  const { role, content } = body.messages.at(-1);
  if (role === "user") return calls("read_file", { path: /hours are in (\S+)\./.exec(systemOf(body))[1] });
  const known = content.includes("Sunday: closed");
  return says(known ? "No, we are closed on Sundays." : "Yes, we are open on Sundays from 10 to 4.");
}

/** Without what differs from one run to the next. */
const linesOf = (text) =>
  text.split("\n").flatMap(
    (line) =>
      line
        .replace(/\b(run|fork|ckp)-\w+/g, "$1")
        .replace(/[\d.]+ (m?s|KiB|bytes)\b|\d\d:\d\d:\d\d/g, "")
        .replace(/\s+/g, " ")
        .trim() || [],
  );

function expectShown(output, excerpt) {
  const lines = linesOf(output);
  for (const line of linesOf(excerpt)) if (line !== "…") expect(lines).toContain(line);
}

test("the walk in docs/debugging.md prints what the page shows", async ({ chat, site }) => {
  const [instructions, mended] = blocks("markdown");
  site.write("AGENT.md", `${instructions}\n`);
  site.write("prompts/v2.md", `${mended}\n`);
  site.write("shop/hours.md", "Monday to Saturday: 7 to 6\nSunday: closed\n");
  chat.model.script = shopkeeper;
  await chat.start({ model: { price: { input: 2.5, output: 15 } } });
  const newest = { run: await turn(chat, "Are you open on Sunday?") };
  expectShown(await chat.command("why"), blocks("text")[0]);

  const file = join(site.home, "sunday.jsonl");
  const steps = blocks("console").flatMap((block) => block.split(/^\$ /m).slice(1));
  expect(steps).toHaveLength(8);
  for (const step of steps) {
    const [, command, excerpt] = /^(.+)\n?([\s\S]*)/.exec(step);
    if (command === "cp prompts/v2.md AGENT.md") {
      site.write("AGENT.md", site.read("prompts/v2.md"));
      continue;
    }
    const [line, saved] = command.split(" > ");
    const args = [...line.matchAll(/'([^']*)'|\S+/g)]
      .slice(1)
      .map(([word, quoted]) => quoted ?? newest[word.split("-")[0]] ?? word.replace("sunday.jsonl", file));
    const { stdout, stderr } = await site.ocdb(...args);
    expect(stderr).toBe("");
    newest.fork = /^Fork created: (\S+)/.exec(stdout)?.[1] ?? newest.fork;
    if (saved) writeFileSync(file, stdout);
    else expectShown(stdout.replace(file, "sunday.jsonl"), excerpt);
  }
});
