import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { expect } from "vitest";
import { containing, test, writeTo } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { everythingOverHttp, filesystem, Planted } from "../support/mcp.ts";
import { isRunning } from "../support/processes.ts";

const TOKEN = "dummy-token-of-a-server";
const PATIENT = ["--timeout", "1m"];
const saved = (site) => readFileSync(site.configPath, "utf8");
const failure = (text) => ({ code: 1, stderr: containing(text) });

test("servers are added, tried, shown and removed, and the rest of the file stays", async ({ site, folder }) => {
  const mcp = (...args) => site.run(["mcp", ...args]);
  const { command, args } = filesystem(folder);
  const { entry } = await everythingOverHttp({ authorization: `Bearer ${TOKEN}` });
  writeTo(site.configPath, '\uFEFF{\r\n  // café\r\n  "tools": { "mcp": { "servers": null } }\r\n}\r\n');
  writeTo(join(folder, "fs.env"), "A=1\n");

  await mcp("add", "fs", "-e", `API_TOKEN=${TOKEN}`, "-e", "Q=a=b", "--env-file", "fs.env", "--", command, ...args);
  await mcp("add", "web", entry.url, "-H", `Authorization: Bearer ${TOKEN}`, "--no-deferred");
  await mcp("add", "gone", "--", "./gone", "--api-key", `${TOKEN}-2`);
  const env = { API_TOKEN: TOKEN, Q: "a=b" };
  expect(parse(saved(site).slice(1)).tools.mcp).toEqual({
    enabled: true,
    servers: {
      fs: { enabled: true, type: "stdio", command, args, env, env_file: join(folder, "fs.env") },
      web: { ...entry, type: "http", deferred: false, headers: { Authorization: `Bearer ${TOKEN}` } },
      gone: { enabled: true, type: "stdio", command: join(folder, "gone"), args: ["--api-key", `${TOKEN}-2`] },
    },
  });

  expect((await mcp("list")).stdout).toMatch(/^gone +stdio +enabled +\S+gone --api-key \[FILTERED\]$/m);
  const { stdout } = await mcp("list", "--status", ...PATIENT);
  expect(stdout).toMatch(
    /^fs +stdio +up, 14 tools .*\nweb +http +up, 13 tools .*\ngone +stdio +down .*\n✗ gone: .* not found/m,
  );
  expect((await mcp("show", "fs", ...PATIENT)).stdout).toMatch(
    /env: API_TOKEN, Q\n.*mcp_fs_write_file\(path, content\)/s,
  );
  expect(await mcp("test", "web", ...PATIENT)).toMatchObject({ code: 0, stdout: containing("is up, with 13 tools.") });
  expect(await mcp("test", "gone")).toMatchObject(failure("The MCP server gone is down."));

  expect(await mcp("add", "web", "other")).toMatchObject(failure("--force replaces it"));
  await mcp("add", "web", "other", "--force");
  await mcp("remove", "fs");
  expect(await mcp("remove", "gon")).toMatchObject(failure("Did you mean gone?"));
  expect(parse(saved(site).slice(1)).tools.mcp.servers).toEqual({
    web: { enabled: true, type: "stdio", command: "other" },
    gone: expect.anything(),
  });
  expect(saved(site)).toMatch(/^\uFEFF\{\r\n {2}\/\/ café\r\n/);
  expect(site.processes.map((each) => each.stdout + each.stderr).join()).not.toContain(TOKEN);
});

test("bad input names its cause and saves nothing", async ({ site }) => {
  const cases = [
    [["add", "x", "npx", "-y", "server"], "Put -- before"],
    [["add", "x", "cmd", "-e", TOKEN], "--env takes NAME=value."],
    [["add", "x", "cmd", "-H", "A: b"], "--header is for a server at a URL"],
    [["add", "x", "cmd", "-t", "http"], "Expected an http or https URL"],
    [["add", "x", "cmd", "-t", "ws"], "Expected stdio, http or sse"],
    [["add", "x", "docker", "run", "-e", "A=b", "image"], "An option follows the command"],
    [["add", "_x", "cmd"], "must begin with a letter or a digit"],
    [["test", "x", "--timeout", "soon"], "--timeout soon is not allowed"],
    [["show", "x"], "There is no MCP server x"],
    [["edit"], "Set EDITOR"],
  ];
  for (const [args, cause] of cases) expect(await site.run(["mcp", ...args])).toMatchObject(failure(cause));
  expect(existsSync(site.configPath)).toBe(false);
  expect(site.processes.map(({ stderr }) => stderr).join()).not.toContain(TOKEN);
});

test("a server that never answers is given up on, and ended", async ({ site, folder }) => {
  const planted = new Planted(folder).set("hold");
  site.configure({ tools: { mcp: { servers: { p: planted.entry } } } });

  expect((await site.run(["mcp", "list", "--status"])).stdout).toContain("disabled by tools.mcp.enabled");
  expect(planted.pids).toEqual([]);
  expect(await site.run(["mcp", "test", "p", "--timeout", "1s"])).toMatchObject(failure("did not answer within 1 s"));
  await eventually(() => expect(planted.pids.filter(isRunning)).toEqual([]));
});

test("edit opens a config that does not load, and checks what was saved", async ({ site, folder }) => {
  const edit = (text) => {
    writeTo(join(folder, "new"), text);
    return site.run(["mcp", "edit"], { env: { EDITOR: "cp new" } });
  };
  writeTo(site.configPath, "{ broken");

  expect(await edit('{"tools":{"mcp":{"servers":{"a":{"type":"ws"}}}}}')).toMatchObject(failure("servers.a.type"));
  expect(await edit("{}")).toMatchObject({ code: 0, stdout: containing("is valid") });
  expect(saved(site)).toBe("{}");
});
