import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect } from "vitest";
import { test } from "../support/contract.ts";
import { containing } from "../support/harness.ts";
import { wordsOf } from "../support/model.ts";

test("a store in format 1 opens whole: its history, its open turn, its progress message and its unsent answer", async ({
  chat,
  site,
}) => {
  mkdirSync(join(site.home, "data"), { recursive: true });
  const db = new DatabaseSync(join(site.home, "data", "picoclaw.db"));
  db.exec(readFileSync("test/store/format-1.sql", "utf8"));
  db.close();
  const other = chat.platform.direct(2);

  await chat.start();
  await chat.sees(chat.dm, "Hello.");
  await chat.sees(other, "An unsent answer.");
  await chat.settled();
  expect(chat.platform.callsOf("editMessageText")[0].params).toMatchObject({
    message_id: 4,
    text: containing("list_dir"),
  });

  chat.say("And now?");
  await chat.sees(chat.dm, "Hello.", "Hello.");
  const said = chat.model.lastMessages.filter(({ role }) => role === "user").map(wordsOf);
  expect(said).toEqual(["My colour is blue", "List the files", "And now?"]);
  expect(await chat.command("context")).toContain("3 earlier turns");
});
