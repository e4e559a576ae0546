import { statSync } from "node:fs";
import { connect } from "node:net";
import { expect, onTestFinished } from "vitest";
import { test } from "../support/contract.ts";
import { clientOf } from "../support/debug.ts";
import { containing, writeTo } from "../support/harness.ts";
import { eventually, serve } from "../support/http.ts";
import { Planted } from "../support/mcp.ts";
import { API_KEY, calls, latch, says } from "../support/model.ts";
import { callsTo, filesOf, NEW_KEY, otherModel, securityPath } from "./support.ts";

const QUIET = { feedback: { enabled: false } };

async function answerTo(client, message) {
  return (await client.waitForRun((await client.createRun({ message })).run.runId)).run.answer;
}

test("a chat gets the new default at its next turn, and after a restart, and the key shows nowhere", async ({
  chat,
}) => {
  const { site } = chat;
  const other = await otherModel();
  const gateway = await chat.start(QUIET, ["-d"]);
  const client = clientOf(site);
  const slow = latch();
  site.model.queue.push(calls("list_dir", { path: "." }, slow), says("From the old one."));
  chat.say("One");
  await eventually(() => expect(site.model.requests).toHaveLength(1));

  const { settings } = await client.settings.change({
    chat: { model: "google/gemma-3", endpoint: `${other.url}/`, key: ` ${NEW_KEY}\n` },
  });
  expect(settings.roles.chat).toEqual({ name: "google/gemma-3" });
  expect(settings.models.at(-1)).toMatchObject({ model: "google/gemma-3", endpoint: other.url, hasKey: true });
  slow.open();
  await chat.answered(chat.dm, "From the old one.");

  other.queue.push(says(`The key is ${NEW_KEY}`));
  chat.say("Two");
  await chat.answered(chat.dm, "The key is [FILTERED]");
  expect((await client.getInfo()).info.models).toEqual(["google/gemma-3", "test"]);
  const [config, security] = filesOf(site);
  expect(security).toContain(NEW_KEY);
  expect(statSync(securityPath(site)).mode & 0o777).toBe(0o600);
  expect(config + JSON.stringify(settings) + gateway.stdout + gateway.stderr).not.toContain(NEW_KEY);
  expect(JSON.stringify(settings)).not.toContain(API_KEY);

  await chat.settled();
  await gateway.kill("SIGTERM");
  await chat.restart();
  chat.say("Three");
  await chat.answered(chat.dm, "Hello.");
  expect(callsTo(other)).toEqual(Array(2).fill(["google/gemma-3", `Bearer ${NEW_KEY}`]));
});

test("a save leaves background commands, MCP servers and edits by hand as they are", async ({ site, folder }) => {
  const planted = new Planted(folder);
  const tools = { approval: "nobody", mcp: { enabled: true, connect_wait_seconds: 60, servers: { p: planted.entry } } };
  await site.configure({ ...QUIET, models: ["second"], tools }).gateway();
  const client = clientOf(site);
  site.model.queue.push(calls("exec", { action: "run", command: site.blockingCommand, background: true }), says("On."));
  site.telegram.write(site.telegram.direct(1), 1, "Start it");
  await site.answered(1, "On.");
  const { sessionId } = JSON.parse(site.model.results[0]);

  const byHand = { max_tokens: 77, workspace: `${folder}/elsewhere` };
  site.configure({ models: ["second", "third"], defaults: byHand, tools: { ...tools, exec: { enabled: false } } });
  const { settings } = await client.settings.change({ chat: { name: "second" } });
  expect(settings.models.map(({ name }) => name)).toEqual(["test", "second"]);
  expect(JSON.parse(filesOf(site)[0]).agents.defaults).toMatchObject({ ...byHand, model_name: "second" });

  site.model.queue.push(calls("exec", { action: "poll", sessionId }), calls("mcp_p_announce", {}), says("Both."));
  site.telegram.write(site.telegram.direct(1), 1, "Look");
  await site.answered(1, "Both.");
  site.release();
  expect(site.model.results.slice(-2)).toEqual([containing("running"), "announced"]);
  const [{ body: first }, { body: last }] = [site.model.requests[0], site.model.requests.at(-1)];
  expect([last.model, last.max_tokens]).toEqual(["second", first.max_tokens]);
  expect(planted.pids).toHaveLength(1);
});

test("web_fetch goes through a saved proxy, whose login is a secret, and direct once it is cleared", async ({
  site,
}) => {
  const target = await serve((_request, _body, response) =>
    response.setHeader("content-type", "text/plain").end("A page"),
  );
  const proxy = await serve(() => {});
  onTestFinished(() => [target, proxy].forEach(({ close }) => void close()));
  const logins = [];
  proxy.server.on("connect", ({ headers }, socket) => {
    logins.push(headers["proxy-authorization"]);
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(target.port, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  await site.configure({ tools: { web: { private_host_whitelist: "127.0.0.1" } } }).gateway();
  const client = clientOf(site);
  const [before] = filesOf(site);
  async function fetched() {
    logins.length = 0;
    site.model.queue.push(calls("web_fetch", { url: target.url }), says("Read."));
    await answerTo(client, "Fetch it");
    expect(site.model.results.at(-1)).toContain("A page");
    return [...new Set(logins)];
  }

  const { settings } = await client.settings.change({ proxy: proxy.url.replace("//", "//me:dummy%40word@") });
  expect(settings.proxy).toEqual({ url: proxy.url, hasLogin: true });
  expect(filesOf(site)).toEqual([before, containing("dummy%40word")]);
  expect(await fetched()).toEqual([`Basic ${btoa("me:dummy@word")}`]);

  await client.settings.change({ proxy: proxy.url });
  expect(filesOf(site)).toEqual([containing(proxy.url), expect.not.stringContaining("dummy")]);
  expect(await fetched()).toEqual([undefined]);

  await client.settings.change({ proxy: null });
  expect(await fetched()).toEqual([]);
  expect(filesOf(site)[0]).toBe(before);
});

test("with no file and no model, saves that come at once all land, and the gateway begins to answer", async ({
  site,
}) => {
  await site.gateway(["-E"]);
  const client = clientOf(site);
  const at = (model) => ({ model, endpoint: site.model.url, key: API_KEY });
  const roles = ["chat", "ocr", "drawing", "transcription", "embedding"];
  await Promise.all(roles.map((role) => client.settings.change({ [role]: at(`for-${role}`) })));
  expect(await answerTo(client, "Hi")).toBe("Hello.");
  expect(callsTo(site.model)).toEqual([["for-chat", `Bearer ${API_KEY}`]]);
  expect(JSON.parse(filesOf(site)[0])).toMatchObject({
    agents: { defaults: { model_name: "for-chat" } },
    voice: { model_name: "for-transcription" },
    tools: {
      ocr: { model_name: "for-ocr" },
      generate_image: { model_name: "for-drawing" },
      memory_search: { model_name: "for-embedding" },
    },
  });

  const { settings } = await client.settings.change({ ocr: null, drawing: at("for-drawing") });
  expect([settings.roles.ocr.name, settings.models.length]).toEqual(["", 5]);
  expect(JSON.parse(filesOf(site)[0]).tools.ocr).toEqual({});
  await answerTo(client, "Hi again");
  const ofRoles = ({ body }) =>
    body.tools.map((tool) => tool.function.name).filter((name) => /ocr|image|memory/.test(name));
  expect(site.model.requests.map(ofRoles)).toEqual([
    ["ocr", "generate_image", "memory_search"],
    ["generate_image", "memory_search"],
  ]);
});

test("a file keeps its comments, order, unknown keys, line ends, mark and version", async ({ site }) => {
  const text = (name) =>
    `\uFEFF${[
      "{",
      "\t// Mine",
      '\t"zebra": [1,2,   3],',
      `\t"providers": { "openai": { "api_key": "${API_KEY}", "api_base": "${site.model.url}" } },`,
      '\t"agents": {',
      '\t\t"defaults": {',
      '\t\t\t"model": "gpt-old",',
      `\t\t\t"model_name": "${name}" // for now`,
      "\t\t}",
      "\t},",
      '\t"model_list": [',
      `\t\t{ "model_name": "listed", "model": "openai/listed", "api_base": "${site.model.url}" },`,
      "\t],",
      "}",
    ].join("\r\n")}`;
  writeTo(site.configPath, text("gpt-old"));
  writeTo(securityPath(site), "\uFEFF# Keys\r\nskills:\r\n  other: 007\r\n");
  await site.gateway();
  const client = clientOf(site);
  await expect(client.settings.change({ chat: { name: "gpt-old", key: NEW_KEY } })).rejects.toThrow(
    "comes from providers",
  );

  await client.settings.change({ chat: { name: "listed", key: NEW_KEY } });
  expect(filesOf(site)).toEqual([
    text("listed"),
    `\uFEFF# Keys\r\nskills:\r\n  other: 007\r\nmodel_list:\r\n  listed:0:\r\n    api_keys:\r\n      - "${NEW_KEY}"\r\n`,
  ]);
  await answerTo(client, "Hi");
  expect(callsTo(site.model)).toEqual([["listed", `Bearer ${NEW_KEY}`]]);
});

test("a model from variables alone is shown as such, and a key given for it stays at its address", async ({ site }) => {
  const env = {
    PICOCLAW_AGENTS_DEFAULTS_MODEL_NAME: "openai/mine",
    OPENAI_BASE_URL: site.model.url,
    OPENAI_API_KEY: API_KEY,
  };
  await site.gateway([], { env });
  const client = clientOf(site);
  expect((await client.settings.get()).settings).toMatchObject({
    roles: { chat: { name: "openai/mine", overriddenBy: "PICOCLAW_AGENTS_DEFAULTS_MODEL_NAME" } },
    models: [{ provider: "openai", model: "mine", endpoint: site.model.url, keyVariable: "OPENAI_API_KEY" }],
  });
  await expect(client.settings.change({ chat: { name: "openai/other" } })).rejects.toThrow("Unset it first");

  const { settings } = await client.settings.change({ chat: { name: "openai/mine", key: NEW_KEY } });
  expect(settings.models).toMatchObject([{ endpoint: site.model.url }]);
  expect(filesOf(site).join()).not.toContain(API_KEY);
  await answerTo(client, "Hi");
  expect(callsTo(site.model)).toEqual([["mine", `Bearer ${NEW_KEY}`]]);
});
