import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect } from "vitest";
import { placesOf } from "../support/canary.ts";
import { containing, test } from "../support/harness.ts";

test("picoclaw forget fails while a reader keeps the text in the files, and finishes when run again", async ({
  site,
}) => {
  site.configure();
  await site.run(["agent", "-m", "canary"]);
  const reader = new DatabaseSync(join(site.home, "data", "picoclaw.db"));
  reader.exec("BEGIN; SELECT count(*) FROM chunks");
  const args = ["forget", "--chat", "cli:direct", "--yes"];
  expect(await site.run(args)).toMatchObject({ code: 1, stderr: containing("another process is reading the store") });
  reader.close();
  expect(await site.run(args)).toMatchObject({ code: 0, stdout: containing("Finished what an earlier") });
  expect(placesOf(site, "canary")).toEqual([]);
});
