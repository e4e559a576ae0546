import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { tokenOf } from "../support/debug.ts";
import { test, writeTo } from "../support/harness.ts";
import { serve } from "../support/http.ts";
import { json, refused, shown } from "./support.ts";

const UNSET = { env: { OCDT_HOST: "", OCDT_PORT: "" } };
const configOf = async (site, options = UNSET) => JSON.parse(await shown(site, "config", "--json", options));

describe.concurrent("the command", () => {
  test("is installed under two names, and each of its commands has -h and --json", async ({ site }) => {
    const { bin } = JSON.parse(readFileSync("package.json", "utf8"));
    expect(bin.ocdt).toBe(bin.ocdb);
    expect(readFileSync(bin.ocdb, "utf8")).toMatch(/^#!\/usr\/bin\/env node\n/);
    for (const command of ["runs", "inspect", "replay", "diff", "import", "export", "test", "try", "config"])
      expect(await shown(site, command, "-h")).toMatch(new RegExp(`^Usage: ocdb ${command} .*--json`, "s"));
  });

  const replay = ["replay", "run-1", "--from", "ckp-1"];
  test.for([
    [["rnus"], "Did you mean runs?"],
    [["runs", "--limit", "0"], "from 1 to 1000"],
    [["runs", "--limit", "2x"], "from 1 to 1000"],
    [["runs", "--filter", "done"], "running, waiting, completed, failed, cancelled"],
    [["runs", "--filter", "\x1b[2J\nforged"], "\\u001b[2J\\nforged"],
    [["inspect"], "missing required argument 'run'"],
    [["inspect", ".."], "An id has only"],
    [["inspect", "run-1", "--raw"], "--raw needs --checkpoint"],
    [["diff", "run-1"], "missing required argument 'b'"],
    [["replay", "run-1"], "--from"],
    [[...replay, "--captured", "--model", "m"], "'--captured' cannot be used with option '--model"],
    [[...replay, "--provider", "openai"], "--provider needs --model"],
    [[...replay, "--model", ""], "It is empty"],
    [[...replay, "--context", "{a:1}"], "Give a JSON object"],
    [[...replay, "--context", "[1]"], "Give a JSON object"],
    [[...replay, "--tool-policy", "reuse"], "reuse_result, re_execute, mock_result, forbid_replay"],
    [[...replay, "--tool-policy", "=re_execute"], "The policies are"],
    [[...replay, "--mock", "exec"], "TOOL=TEXT"],
    [["try", "--last", "2"], "Give one change"],
    [["try", "--last", "2", "--model", "m", "--prompt-version", "v"], "Give one change"],
    [["try", "--last", "2", "--model", "m", "--max-cost", "0"], "above 0"],
    [["test", "a.jsonl", "--matches", "("], "matches cannot be read"],
    [["import", "gone.jsonl"], "There is no file gone.jsonl"],
    [["config", "--port", "70000"], "from 1 to 65535"],
    [["config", "--host", "http://box:1"], "without http:// or a port"],
  ])("refuses %j before it connects", async ([args, words], { site }) => {
    expect(await refused(site, ...args)).toContain(words);
  });
});

describe.concurrent("the connection", () => {
  test("is the environment's, else the saved one, else localhost:7887", async ({ site }) => {
    const sources = { host: "default", port: "default", token: null };
    expect(await configOf(site)).toEqual({ host: "localhost", port: 7887, sources });
    await site.configure().gateway();

    await shown(site, "config", "--host", "127.0.0.1", UNSET);
    expect(await shown(site, "config", "--port", String(site.debugPort), UNSET)).toContain("Host : 127.0.0.1");
    expect(await shown(site, "runs", UNSET)).toContain("No runs yet");

    const { stdout, stderr } = await site.ocdb("config", "--port", String(site.port));
    expect(stderr).toBe("OCDT_PORT overrides the saved port while it is set.\n");
    expect(stdout).toContain(`Port : ${site.debugPort} (OCDT_PORT)`);
    expect(stdout).not.toContain(tokenOf(site));
    expect(await json(site, "runs")).toEqual([]);

    await shown(site, "config", "--reset");
    expect(await configOf(site)).toMatchObject({ host: "localhost", port: 7887 });
  });

  test("names the place of a bad value", async ({ site }) => {
    const file = join(site.home, "data", "ocdb.json");
    expect(await refused(site, "config", { env: { OCDT_PORT: "http" } })).toContain("The port in OCDT_PORT, 'http'");
    writeTo(file, '\ufeff{"host": "::1"}\r\n');
    expect((await configOf(site)).host).toBe("::1");
    writeTo(file, '{"port": 0}');
    expect(await refused(site, "config", UNSET)).toContain(`The port in ${file}`);
    writeTo(file, "{");
    expect(await refused(site, "config", UNSET)).toContain("ocdb config --reset removes it");
    await shown(site, "config", "--reset", UNSET);
  });

  test("that fails says where it tried, and how to change that", async ({ site }) => {
    const message = await refused(site, "runs", "--json");
    expect(message).toContain(`Cannot connect to the debug service at http://127.0.0.1:${site.debugPort}`);
    expect(message).toMatch(/ocdb config --host HOST --port PORT, or OCDT_HOST and OCDT_PORT/);
  });

  test.for([
    ["a page", (response) => response.end("<html>")],
    ["a 404", (response) => response.writeHead(404).end()],
    ["other JSON", (response) => response.end('{"ok":true}')],
  ])("to a program that answers with %s says so", async ([, answer], { site }) => {
    const { port, close } = await serve((_request, _body, response) => answer(response));
    const message = await refused(site, "runs", { env: { OCDT_PORT: String(port) } }).finally(close);
    expect(message).toMatch(new RegExp(`127.0.0.1:${port} .*the debug service.*ocdb config`, "s"));
  });

  test("needs the token, and says where it looked for one", async ({ site }) => {
    await site.configure({ debug: { token: "the-configured-token" } }).gateway();
    expect(await refused(site, "runs")).toMatch(/needs a token, and there is none in .*debug-token.*OCDT_TOKEN/s);
    const wrong = await refused(site, "runs", { env: { OCDT_TOKEN: "a-wrong-token" } });
    expect(wrong).toContain("refused the token in OCDT_TOKEN");
    expect(wrong).not.toContain("a-wrong-token");
    expect(await shown(site, "runs", { env: { OCDT_TOKEN: "the-configured-token" } })).toContain("No runs yet");
  });
});
