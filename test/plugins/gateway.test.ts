import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { GUEST, test } from "../support/contract.ts";
import { clientOf } from "../support/debug.ts";
import { containing, writeTo } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { calls, says } from "../support/model.ts";
import { filesOf, folderWith } from "./support.ts";

const offered = ({ model }) =>
  model.requests.at(-1).body.tools.flatMap(({ function: { name } }) => (name.startsWith("plugin_") ? name : []));

async function added(site, ...plugin) {
  const { plugins } = clientOf(site);
  const { name, declared } = (await plugins.install(filesOf(...plugin))).plugin;
  await plugins.change(name, { enabled: true, granted: declared });
}

test("the command line takes a plugin through its life, and a running gateway follows", async ({ chat, site }) => {
  const plugins = async (...args) => {
    const { stdout, stderr } = await site.run(["plugins", ...args]);
    return stdout + stderr;
  };
  let turns = 0;
  async function total() {
    chat.model.queue.push(calls("plugin_csv_totals", { path: "a.csv", column: "n" }), says(`Turn ${++turns}.`));
    chat.say("Add it up");
    await chat.answered(chat.dm, `Turn ${turns}.`);
    return chat.model.lastMessages.at(-1).content;
  }
  site.write("a.csv", "n\n1\n2\n");
  await chat.start();

  expect(await plugins("install", "--example")).toMatch(/csv 1.0.0 is disabled.*Not granted +read files/s);
  expect(await total()).toContain("the plugin csv is disabled");
  await plugins("enable", "csv");
  expect(await total()).toContain("may not read files");
  expect(await plugins("grant", "csv", "--write")).toContain("csv does not ask to write files");
  await plugins("grant", "csv", "--read");
  expect(await total()).toContain('"sum":3');
  expect(JSON.parse(await plugins("list", "--json"))).toMatchObject([
    { name: "csv", enabled: true, granted: { files: ["read"] } },
  ]);

  await plugins("disable", "csv");
  expect(await plugins("try", "csv", "describe", '{"path":"a.csv"}')).toContain('"rows":2');
  expect(await total()).toContain("the plugin csv is disabled");
  await plugins("remove", "csv");
  expect(await total()).toContain("no tool of that name");
  expect(await plugins("remove", "../picoclaw")).toContain("There is no plugin");
  expect(await plugins("install", "nowhere")).toContain("nowhere/plugin.json does not exist");
});

test("other chats are answered while a plugin spins, and the gateway outlives one that is greedy", async ({
  chat,
  site,
}) => {
  await chat.start();
  const tools = {
    spin: "(_, host) => { host.writeFile('started', ''); for (;;); }",
    eat: "() => { const all = []; for (;;) all.push(new Array(1e5).fill(1)); }",
  };
  await added(site, "p", tools, { permissions: { files: ["write"] }, timeout_seconds: 60 });

  chat.model.queue.push(calls("plugin_p_spin", {}));
  chat.say("Spin");
  await eventually(() => expect(existsSync(join(site.workspace, "started"))).toBe(true));
  chat.model.queue.push(calls("plugin_p_eat", {}), says("Too much."));
  chat.say("Eat", { from: 2, place: chat.platform.direct(2) });
  await chat.answered(chat.platform.direct(2), "Too much.");
  expect(chat.model.results).toEqual([containing("ran out of memory")]);

  chat.say("/stop");
  await chat.settled();
  expect(chat.statuses).toEqual(["cancelled", "completed"]);
});

test("a guest's call of a plugin that writes waits for a member, and stays in the guest's folder", async ({
  chat,
  site,
}) => {
  await chat.start({ open: true });
  await added(
    site,
    "p",
    { put: "({ path }, host) => host.writeFile(path, 'x')" },
    { permissions: { files: ["write"] } },
  );
  const place = chat.platform.direct(GUEST);

  chat.model.queue.push(calls("plugin_p_put", { path: join(site.workspace, "a.txt") }), says("No."));
  chat.say("Write", { from: GUEST, place });
  await chat.request(chat.dm, "plugin_p_put");
  await chat.press(chat.dm, "Approve");
  await chat.answered(place, "No.");
  expect(chat.model.results).toEqual([containing("outside the workspace")]);
});

test("the first stored format loads, what is broken says why, and only admin changes anything", async ({
  chat,
  site,
}) => {
  const store = (name, text) => writeTo(join(site.home, "data", "plugins", `${name}.json`), text);
  store(
    "old",
    `{"format":1,"enabled":true,"granted":{"files":["read","write"],"network":[]},"source":"export const hi = () => 'Hi';",
    "manifest":{"name":"old","version":"1","description":"A.","timeout_seconds":10,"permissions":{"files":["read"],"network":[]},
    "tools":[{"name":"hi","description":"B.","parameters":{"type":"object","properties":{}}}]}}`,
  );
  store("cut", '{"format":1,"ena');
  store("later", '{"format":2}');
  await chat.start();
  chat.model.queue.push(calls("plugin_old_hi", {}), says("Done."));
  chat.say("Go");
  await chat.answered(chat.dm, "Done.");
  expect([offered(chat), chat.model.results]).toEqual([["plugin_old_hi"], ["Hi"]]);

  const key = (await site.run(["keys", "add", "runner", "--scope", "run"])).stdout.trim();
  const { plugins } = clientOf(site, key);
  expect((await plugins.list()).plugins).toMatchObject([
    { name: "cut", problem: "cut.json is not JSON." },
    { name: "later", problem: containing("newer release") },
    { name: "old", granted: { files: ["read"] } },
  ]);
  const files = filesOf("cut", { hi: "() => 1" });
  for (const change of [
    () => plugins.install(files),
    () => plugins.installExample(),
    () => plugins.change("old", { enabled: false }),
    () => plugins.remove("old"),
  ])
    await expect(change()).rejects.toMatchObject({ status: 403 });

  await expect(clientOf(site).plugins.change("cut", { enabled: true })).rejects.toMatchObject({ status: 409 });
  await site.run(["plugins", "install", folderWith(join(site.folder, "mended"), files)]);
  expect((await site.run(["plugins", "list"])).stdout).toMatch(/cut 1.0 is disabled.*later is broken.*newer release/s);
});
