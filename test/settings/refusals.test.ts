import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { OcdtClient } from "../../src/client/index.ts";
import { clientOf } from "../support/debug.ts";
import { containing, test, writeTo } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { API_KEY } from "../support/model.ts";
import { callsTo, filesOf, NEW_KEY, otherModel, refusal, securityPath } from "./support.ts";

const ran = async (client) => client.waitForRun((await client.createRun({ message: "Hi" })).run.runId);

test("a refused save names its cause, and changes neither the files nor the gateway", async ({ site }) => {
  const other = await otherModel();
  const endpoint = other.url;
  const entry = (model_name, more) => ({ model_name, model: "openai/x", api_base: site.model.url, ...more });
  const model_list = [
    entry("test", { api_keys: [API_KEY] }),
    entry("headed", { custom_headers: { "x-key": "dummy-header-key" } }),
    ...[entry("twice"), entry("twice"), entry("heard"), entry("one"), entry("alias")],
  ];
  site.configure({ model_list, voice: { model_name: "heard" } });
  writeTo(
    securityPath(site),
    'model_list:\n  gone: { api_keys: ["dummy-left-over"] }\n  one: &both { api_keys: ["dummy-shared"] }\n  alias: *both\n',
  );
  writeTo(join(site.home, "notes.txt"), "private");
  await site.gateway();
  const client = clientOf(site);
  const before = [filesOf(site), readdirSync(site.home), await client.settings.get()];

  for (const [changes, cause] of [
    [{ chat: { name: "test", endpoint } }, "400 The present key of test is not sent to"],
    [{ chat: { name: "gone", model: "x", endpoint } }, "400 The present key of gone is not sent to"],
    [{ chat: { name: "headed", endpoint, key: NEW_KEY } }, "400 headed has custom_headers"],
    [{ chat: { model: "x", endpoint, key: " file://notes.txt" } }, "400 The key cannot be a file://"],
    [{ chat: { model: "x", endpoint, key: "enc://AAAA" } }, "400 The key cannot be a file://"],
    [{ chat: { model: "x", endpoint, key: `${NEW_KEY} “x”` } }, "400 The key must be ASCII"],
    [{ chat: { model: "x", endpoint: "localhost:11434" } }, "400 The endpoint must be an http or https URL"],
    [{ chat: { model: "x", endpoint: endpoint.replace("//", `//me:${NEW_KEY}@`) } }, "400 The endpoint holds a login"],
    [{ chat: { model: "two words", endpoint } }, "400 The model id must be"],
    [{ chat: { model: "x", provider: "nobody" } }, "400 There is no provider nobody"],
    [{ chat: { model: "anthropic/x" } }, "needs an API key"],
    [{ chat: { name: "tset" } }, "Did you mean test?"],
    [{ chat: { name: "twice", key: NEW_KEY } }, "409 twice has 2 entries"],
    [{ chat: { name: "one", key: NEW_KEY } }, "409 This would also change the key of alias"],
    [{ embedding: { provider: "anthropic-messages", model: "x", endpoint } }, "has no /embeddings"],
    [{ chat: {} }, "400 Give the name of a model"],
    [{ chat: null }, "400 chat:"],
    [{ chat: { name: "heard", provider: "gemini" } }, "has no /audio/transcriptions"],
    [{ ocr: { model: "x", endpoint }, drawing: { model: "x", endpoint: site.model.url } }, "400 Two roles change"],
    [{ ocr: { model: "x", endpoint, key: NEW_KEY }, proxy: "socks5://127.0.0.1:1" }, "400 The proxy must be"],
    [{ proxy: `http://me:100%${NEW_KEY}@127.0.0.1:1` }, "400 Write each %"],
    [{ workspace: "/" }, "400 Unrecognized key"],
  ]) {
    const answer = await refusal(client.settings.change(changes));
    expect.soft(answer).toContain(cause);
    expect(answer).not.toContain(NEW_KEY);
  }
  chmodSync(site.configPath, 0o444);
  expect(await refusal(client.settings.change({ chat: { model: "x", endpoint, key: NEW_KEY } }))).toBe(
    `409 ${site.configPath} is read-only, so nothing was saved.`,
  );
  chmodSync(site.configPath, 0o644);
  const runner = clientOf(site, (await site.run(["keys", "add", "runner", "--scope", "run"])).stdout.trim());
  for (const request of [() => runner.settings.get(), () => runner.settings.change({ proxy: null })])
    expect(await refusal(request())).toContain("403 This needs the scope admin");

  expect([filesOf(site), readdirSync(site.home), await client.settings.get()]).toEqual(before);
  writeTo(site.configPath, "{ half an edit");
  expect(await refusal(client.settings.change({ proxy: null }))).toMatch(/^409 .*config.json is not valid JSON/);
  await ran(client);
  expect([callsTo(site.model), callsTo(other)]).toEqual([[["x", `Bearer ${API_KEY}`]], []]);
});

test("an entry keeps its key within an origin, and takes neither that nor a vendor's variable to another", async ({
  site,
}) => {
  const other = await otherModel();
  writeTo(securityPath(site), `model_list:\n  test:\n    api_key: ${API_KEY}\n`);
  await site.configure().gateway([], { env: { OPENAI_API_KEY: "dummy-vendor-key" } });
  const client = clientOf(site);
  await client.settings.change({ chat: { name: "test", model: "newer", endpoint: site.model.url } });
  await ran(client);
  expect(callsTo(site.model)).toEqual([["newer", `Bearer ${API_KEY}`]]);

  const { settings } = await client.settings.change({ chat: { name: "test", endpoint: other.url, key: "" } });
  expect(settings.models).toMatchObject([{ hasKey: false }]);
  expect(filesOf(site).join()).not.toContain(API_KEY);
  await ran(client);
  await client.settings.change({ chat: { model: "fresh", endpoint: other.url } });
  await ran(client);
  expect(callsTo(other)).toEqual([
    ["newer", undefined],
    ["fresh", undefined],
  ]);
});

test("the demo saves nothing to the operator's files", async ({ site }) => {
  const demo = site.configure().spawn(["demo", "--stay"]);
  const before = filesOf(site);
  const [, port, token] = await eventually(() => [.../^Console: .*:(\d+)\/.*#token=(\S+)$/m.exec(demo.stdout)]);
  const client = new OcdtClient({ host: "127.0.0.1", port: Number(port), token });
  const why = containing("The demo leaves your configuration as it is");
  expect((await client.settings.get()).settings.locked).toEqual(why);
  expect(await refusal(client.settings.change({ ocr: { name: "test" } }))).toEqual(why);
  expect(await refusal(client.mcp.add({ name: "a", url: site.model.url }))).toEqual(why);
  expect(filesOf(site)).toEqual(before);
  await demo.kill("SIGTERM");
});
