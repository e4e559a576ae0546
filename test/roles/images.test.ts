import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { obedient, order, toolsOf } from "../support/agents.ts";
import { GUEST } from "../support/contract.ts";
import { clientOf, forked, runOf } from "../support/debug.ts";
import { containing, writeTo } from "../support/harness.ts";
import { API_KEY, LocalModel, picturesOf, says } from "../support/model.ts";
import { PROTOCOLS } from "../support/protocols.ts";
import { atDesk, call, PNG, test } from "./support.ts";

const JPEG = Buffer.from("ffd8ffe000104a464946000101", "hex");
const drawing = { generate_image: { model_name: "brush" } };

test("ocr gives the image to its own model, by its true type, and refuses what is no image or not the run's", async ({
  chat,
  site,
  roles: { model_list },
}) => {
  site.write("scan.jpg", PNG);
  site.write("words.png", "Not a picture.");
  site.write("big.png", Buffer.concat([PNG, Buffer.alloc(2000)]));
  writeTo(join(site.folder, "outside.png"), PNG);
  symlinkSync(join(site.folder, "outside.png"), join(site.workspace, "link.png"));
  const replies = [
    says("Total: 42 €"),
    { status: 400, body: { error: { message: "max_tokens is too large: 8192" } } },
    says("Tot", { finish: "length" }),
    { status: 401, body: { error: { message: `Wrong key ${API_KEY}` } } },
  ];
  chat.model.script = (body) => (body.model === "eyes-1" ? replies.shift() : obedient(body));
  await chat.start({ model_list, defaults: { max_media_size: 1024 }, tools: { ocr: { model_name: "eyes" } } });
  const read = (path) => call(site, "ocr", { path });

  expect(await read("scan.jpg")).toBe("The text of scan.jpg, as eyes reads it:\n\nTotal: 42 €");
  expect(picturesOf(chat.model.requests[1].body)).toEqual([["image/png", PNG]]);
  expect(await read("scan.jpg")).toContain("Tot\n\n[The model broke off");
  expect(await read("scan.jpg")).toBe("Error: The model eyes could not read scan.jpg. HTTP 401: Wrong key [FILTERED]");
  for (const [path, words] of [
    ["words.png", "not a PNG, JPEG, GIF or WebP image"],
    ["big.png", "the limit is 1 KiB"],
    ["gone.png", "does not exist"],
    ["link.png", "outside the workspace"],
    ["../config.json", "Access denied"],
  ])
    expect(await read(path)).toContain(words);
  expect(chat.model.requests.filter(({ body }) => body.model === "eyes-1")).toHaveLength(4);
});

test("what ocr costs is the run's, counts toward a limit, and is not spent again by a replay", async ({
  chat,
  site,
  roles,
}) => {
  site.write("scan.png", PNG);
  chat.model.script = (body) => (body.model === "eyes-1" ? says("Text") : obedient(body));
  // Each request counts 100 tokens of input.
  const price = ({ model_name }) => ({ input: model_name === "eyes" ? 10_000 : 0, output: 0 });
  const model_list = roles.model_list.map((entry) => ({ ...entry, price: price(entry) }));
  const defaults = { max_cost_usd: { per_chat_per_day: 1.5 } };
  await chat.start({ model_list, defaults, tools: { ocr: { model_name: "eyes" } } });
  const [client, question] = [clientOf(site), order("ocr", { path: "scan.png" })];
  chat.say(question);
  const run = await runOf(client, question);
  expect([run.costUsd, (await client.getTrace(run.runId)).trace.calls[0].costUsd]).toEqual([1, 1]);
  expect(await forked(client, run, "before_model_call")).toMatchObject({ costUsd: 1, spentUsd: 0 });
  chat.say(question);
  await chat.answered(chat.dm, containing("daily cost limit"));
});

test.for(["responses", "anthropic", "gemini"])("ocr works over %s", async (protocol, { chat, site, roles }) => {
  const { dialect, model } = PROTOCOLS[protocol];
  const eyes = await LocalModel.start({ dialect });
  eyes.script = () => says("EXIT");
  site.write("sign.png", PNG);
  const model_list = [roles.model_list[0], { model_name: "eyes", model, api_base: eyes.url, api_keys: [API_KEY] }];
  await chat.start({ model_list, tools: { ocr: { model_name: "eyes" } } });
  const result = await call(site, "ocr", { path: "sign.png" }).finally(eyes.close);
  expect([result, eyes.violations]).toEqual([containing("\n\nEXIT"), []]);
  expect(eyes.requests[0].raw).toContain(PNG.toString("base64"));
});

test("generate_image saves a new file under its true extension, and sends it to a chat; a guest needs approval", async ({
  chat,
  site,
  roles,
}) => {
  site.write("art/cat.png", "Mine.");
  await chat.start({ open: true, model_list: roles.model_list, tools: drawing, feedback: { enabled: false } });
  chat.say(order("generate_image", { prompt: "A cat", path: "art/cat.jpg", size: "256x256" }));
  const [{ file }] = await chat.sees(chat.dm, "[file cat-2.png]", containing("Got: Saved art/cat-2.png ("));
  expect(roles.drawings).toEqual([{ model: "brush-1", prompt: "A cat", size: "256x256" }]);
  expect([file.bytes, readFileSync(join(site.workspace, "art/cat-2.png"))]).toEqual([PNG, PNG]);
  expect(site.read("art/cat.png")).toBe("Mine.");

  roles.picture = { url: `data:image/png;base64,${JPEG.toString("base64")}` };
  expect(await call(site, "generate_image", { prompt: "A dog" })).toMatch(/^Saved images\/image\.jpg \([^(]+\)\.$/);
  expect(await call(site, "generate_image", { prompt: "A dog", path: "." })).toMatch(/^Saved image\.jpg \(/);
  await atDesk(site, order("generate_image", { prompt: "A dog", path: "dog" }));
  expect(chat.model.results.at(-1)).toMatch(/^Saved dog\.jpg \([^(]+\)\.$/);

  chat.say(order("generate_image", { prompt: "A guest's" }), { from: GUEST, place: chat.platform.direct(GUEST) });
  await chat.request(chat.dm, "generate_image");
  expect(roles.drawings).toHaveLength(4);
});

test("generate_image pays for nothing that it cannot keep, and fetches a link as web_fetch would", async ({
  chat,
  site,
  roles,
}) => {
  const { model_list } = roles;
  site.write("plain", "");
  mkdirSync(join(site.folder, "outside"));
  symlinkSync(join(site.folder, "outside"), join(site.workspace, "link"));
  await chat.start({ model_list, tools: drawing });
  const draw = (more) => call(site, "generate_image", { prompt: "A cat", ...more });
  for (const [args, words] of [
    [{ path: "../cat.png" }, "outside the workspace"],
    [{ path: "link/cat.png" }, "outside the workspace"],
    [{ path: "plain/cat.png" }, "is not a folder"],
    [{ path: "a\nb.png" }, "control character"],
    [{ prompt: " " }, "Invalid arguments"],
  ])
    expect(await draw(args)).toContain(words);
  expect(roles.drawings).toEqual([]);

  roles.faults.push([400, { error: { message: "Refused by the safety system" } }], [200, { data: [] }]);
  expect(await draw()).toBe("Error: The model brush drew nothing. HTTP 400: Refused by the safety system");
  expect(await draw()).toContain("holds no picture");
  roles.picture = { b64_json: btoa("<svg onload='alert(1)'/>") };
  expect(await draw()).toContain("is not a PNG");
  roles.picture = { url: `${roles.url}/files/cat?signature=private` };
  expect(await draw()).toMatch(/^(?!.*signature).*not a public address.*private_host_whitelist/s);
  expect(readdirSync(join(site.workspace, "images"))).toEqual([]);

  await chat.gateway.kill();
  await chat.start({ model_list, tools: { ...drawing, web: { private_host_whitelist: ["127.0.0.1"] } } });
  expect(await draw()).toMatch(/^Saved images\/image\.png \(/);
  expect(readFileSync(join(site.workspace, "images/image.png"))).toEqual(PNG);
});

test("a role that is not set shows only in the playground, and a broken one wherever its tool would be", async ({
  chat,
  site,
}) => {
  const model_list = [
    { model_name: "test", model: "openai/test", api_base: chat.model.url, api_keys: [API_KEY] },
    { model_name: "brush", model: "anthropic-messages/claude", api_base: chat.model.url, api_keys: [API_KEY] },
  ];
  const { stdout, stderr } = await chat.start({ model_list, tools: drawing });
  const reason = expect.stringMatching(/generate_image\.model_name is ignored.*has no \/images\/generations/);
  expect(stdout + stderr).toEqual(reason);
  chat.say("Hi");
  await chat.answered(chat.dm, "Hello.");
  const ofRoles = (list) => list.filter((tool) => /^(ocr|generate_image|memory_search)$/.test(tool.name ?? tool));
  expect(ofRoles(toolsOf(chat.model.requests[0].body))).toEqual([]);
  expect(ofRoles(chat.events("run.started")[0].withheld)).toEqual([{ name: "generate_image", reason }]);

  const { tools } = await atDesk(site, "Hello");
  expect(ofRoles(toolsOf(chat.model.requests[1].body))).toEqual(["memory_search"]);
  expect(ofRoles(tools.withheld)).toEqual([
    { name: "ocr", reason: "tools.ocr.model_name is not set" },
    { name: "generate_image", reason },
  ]);
});
