import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { containing, test, writeTo } from "../support/harness.ts";
import { sendJson, serve } from "../support/http.ts";
import { API_KEY } from "../support/model.ts";
import { atTerminal } from "./terminal.ts";

const saved = (site) => readFileSync(site.configPath, "utf8");
const configOf = async (site) => (await loadConfig({ PICOCLAW_HOME: site.home })).config;

async function asked(site) {
  expect((await site.run(["agent", "-m", "Hi"])).code).toBe(0);
  const { body, headers } = site.model.requests.at(-1);
  return [body.model, headers.authorization];
}

describe.concurrent("picoclaw model", () => {
  const file = (name) => `\ufeff{\r
  // café\r
  "mine": {"id": 900000000000000001},\r
  "agents": {"defaults": {"model_name": "${name}"}},\r
  "model_list": [\r
    {"model_name": "a", "model": "openai/x", "api_keys": ["${API_KEY}", "second-key"]},\r
    {"model_name": "b", "model": "ollama/y"},\r
    {"model_name": "c", "model": "groq/z"},\r
  ],\r
}\r\n`;

  test("lists the models, and says which can be used", async ({ site }) => {
    writeTo(site.configPath, file("b"));
    expect((await site.run(["model"])).stdout.split("\n")).toEqual([
      "  a  openai/x, 2 keys",
      "* b  ollama/y, no key needed",
      expect.stringMatching(/^ {2}c {2}cannot be used\. .*GROQ_API_KEY/),
      "",
    ]);
  });

  test("saves one value, nothing from the environment, and says what overrides it", async ({ site }) => {
    writeTo(site.configPath, file("a"));
    const env = { PICOCLAW_AGENTS_DEFAULTS_MODEL_NAME: "a", PICOCLAW_CHANNELS_TELEGRAM_TOKEN: "1:from-env" };
    expect(await site.run(["model", "c"], { env })).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^✓ c .*\nPICOCLAW_AGENTS_DEFAULTS_MODEL_NAME overrides .*\n.*GROQ_API_KEY/),
    });
    expect(saved(site)).toBe(file("c"));
    expect(readdirSync(site.home)).toEqual(["config.json"]);
    site.write("AGENT.md", "---\nmodel: a\n---\n");
    expect((await site.run(["model", "b"])).stdout).toContain("The agent main keeps a, which its AGENT.md");
  });

  test("refuses a name that means nothing, and always takes local-model", async ({ site }) => {
    writeTo(site.configPath, file("a"));
    expect(await site.run(["model", "bb"])).toMatchObject({ code: 1, stderr: containing("Did you mean b?") });
    expect(saved(site)).toBe(file("a"));
    expect((await site.run(["model", "local-model"])).code).toBe(0);
    expect((await site.run(["model"])).stdout).toContain("* local-model  vllm/custom-model");
  });

  test("in a version 0 file, adding a model hides no provider, and each keeps its own key", async ({ site }) => {
    const provider = (api_key) => ({ api_key, api_base: site.model.url });
    const old = {
      agents: { defaults: { provider: "deepseek", model_name: "chat" } },
      providers: { deepseek: provider("deep-key"), groq: provider("groq-key") },
    };
    writeTo(site.configPath, JSON.stringify(old, null, 2));
    expect((await site.run(["model", "add", "-b", site.model.url, "-k", API_KEY, "-m", "google/new"])).code).toBe(0);
    expect(await asked(site)).toEqual(["google/new", `Bearer ${API_KEY}`]);
    expect(saved(site)).not.toContain(API_KEY);
    await site.run(["model", "groq/fast"]);
    expect(await asked(site)).toEqual(["fast", "Bearer groq-key"]);
    expect((await configOf(site)).model_list).toContainEqual(
      expect.objectContaining({ model_name: "chat", provider: "deepseek", api_keys: ["deep-key"] }),
    );
  });

  test("add renews an entry of the same server, and replaces no other", async ({ site }) => {
    const add = (base, key, id) => site.run(["model", "add", "-b", base, "-k", key, "-m", id]);
    await add(site.model.url, "old-key", "old");
    await add(`${site.model.url}/`, API_KEY, "new");
    expect(await add("http://127.0.0.1:1/v1", "k", "m")).toMatchObject({ code: 1, stderr: containing("with -n") });
    expect(await add("localhost:1", "k", "m")).toMatchObject({ code: 1, stderr: containing("--api-base must be") });
    expect((await configOf(site)).model_list).toMatchObject([
      { model_name: "custom-prefer", model: "openai/new", api_keys: [API_KEY] },
    ]);
    await add(site.model.url, "", "new");
    expect((await configOf(site)).model_list[0].api_keys).toEqual([]);
  });

  test("add without -m offers the server's models", async ({ site, onTestFinished }) => {
    const server = await serve(({ url, headers }, _, response) =>
      url === "/v1/models" && headers.authorization === `Bearer ${API_KEY}`
        ? sendJson(response, 200, { object: "list", data: [{ id: "one" }, { id: "two" }] })
        : sendJson(response, 401, {}),
    );
    onTestFinished(server.close);
    writeTo(join(site.home, "key"), API_KEY);
    const add = (key) => ["model", "add", "-b", `${server.url}/v1`, "-k", key, "-n", "mine"];
    expect(await site.run(add("wrong"))).toMatchObject({ code: 1, stderr: containing("HTTP 401") });
    expect(await site.run(add(API_KEY))).toMatchObject({ code: 1, stderr: containing("-m. The server has: one, two") });
    const person = atTerminal(site, add("file://key"));
    await person.choose("Which model?", "two");
    expect((await person.exited).code).toBe(0);
    expect((await configOf(site)).model_list).toMatchObject([{ model: "openai/two", api_keys: [API_KEY] }]);
    expect(readFileSync(join(site.home, ".security.yml"), "utf8")).toContain("file://key");
  });
});
