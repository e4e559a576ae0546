import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { questionsOf } from "../support/agents.ts";
import { turn } from "../support/canary.ts";
import { test } from "../support/contract.ts";
import { containing, refusal, writeTo } from "../support/harness.ts";

describe.concurrent("picoclaw store", () => {
  test("backup writes one private file beside a running gateway, and a gateway goes on from it", async ({
    chat,
    site,
  }) => {
    const gateway = await chat.start();
    await turn(chat, "One");
    const { stdout } = await site.run(["store", "backup", "my backup.db"]);
    const path = join(site.folder, "my backup.db");
    expect(stdout).toContain(`✓ Backed up 1 conversation and 1 run to ${path}. All `);
    expect([readdirSync(site.folder).sort(), statSync(path).mode & 0o777]).toEqual([["home", "my backup.db"], 0o600]);

    await turn(chat, "Too late");
    await gateway.kill("SIGTERM");
    site.restore("my backup.db");
    await chat.restart();
    expect(questionsOf(await turn(chat, "Two"))).toEqual(["One", "Two"]);
  });

  test("backup overwrites nothing, and says what is missing", async ({ site }) => {
    site.configure();
    expect(refusal(await site.run(["store", "backup", "b.db"]))).toContain("There is no store at");
    await site.run(["pairing", "list"]);
    writeTo(join(site.folder, "b.db"), "mine");
    expect(refusal(await site.run(["store", "backup", "b.db"]))).toContain("it exists already");
    expect(readFileSync(join(site.folder, "b.db"), "utf8")).toBe("mine");
    expect(refusal(await site.run(["store", "backup", "none/b.db"]))).toMatch(/Cannot back up to .*none.*no such file/);
    expect(refusal(await site.run(["store", "copy"]))).toContain("Set store.url");
  });
});

describe.concurrent("a cluster's settings", () => {
  test.for([
    [["--role", "worker"], {}, "--role worker is for a cluster"],
    [["--role", "boss"], {}, "Allowed choices are all, channels, worker"],
    [[], { bus: { redis_url: "redis://127.0.0.1:1" } }, "bus.redis_url is set without store.url"],
    [[], { store: { url: "mysql://me:hunter2hunter2@127.0.0.1:1/db" } }, "a postgres:// URL"],
    [[], { store: { url: "postgres://me:hunter2/hunter2@127.0.0.1:1/db" } }, "percent-encoded"],
    [[], { store: { url: "postgres://localhost:1/hunter2hunter2@127.0.0.1:1/db" } }, "percent-encoded"],
    [[], { bus: { redis_url: "redis://:hunter2hunter2@127.0.0.1:1/queue" } }, "a redis:// or rediss:// URL"],
  ])("%j with %j is refused", async ([args, config, cause], { site }) => {
    const stderr = refusal(await site.configure(config).run(["gateway", ...args]));
    expect([stderr, stderr.includes("hunter2")]).toEqual([containing(cause), false]);
  });

  test("a database's password is a secret, and its user's name is not", async ({ site }) => {
    const bus = { redis_url: "redis://:hunter2hunter2@127.0.0.1:1" };
    site.configure({ bus, store: { url: "postgres://workspace@127.0.0.1:1/db" } });
    const { stdout } = await site.run(["config", "show"]);
    expect([stdout, stdout.includes("hunter2")]).toEqual([containing(site.workspace), false]);
  });
});
