import { expect } from "vitest";
import { filesOf, refusal } from "../settings/support.ts";
import { test } from "../support/contract.ts";
import { clientOf } from "../support/debug.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { everythingOverHttp, Planted } from "../support/mcp.ts";
import { calls, says } from "../support/model.ts";

const TOKEN = "dummy-token-from-the-form";

const states = (client, expected) =>
  eventually(async () => {
    const { servers } = await client.mcp.list();
    expect(Object.fromEntries(servers.map(({ name, state }) => [name, state]))).toEqual(expected);
    return servers;
  });

const offered = ({ requests }) => requests.at(-1).body.tools.map((tool) => tool.function.name);

test("a server is added to a gateway that had none, starts no other, and is removed with its token", async ({
  chat,
  folder,
}) => {
  const { site } = chat;
  const front = await everythingOverHttp({ authorization: `Bearer ${TOKEN}` });
  const held = new Planted(folder);
  const gateway = await chat.start({ tools: { mcp: { connect_wait_seconds: 60, servers: { held: held.entry } } } }, [
    "-d",
  ]);
  const client = clientOf(site);
  expect((await client.mcp.list()).servers).toEqual([
    { name: "held", state: "off", reason: "tools.mcp.enabled is false.", tools: 0 },
  ]);

  await client.mcp.add({ name: "ev", url: front.entry.url, token: `Bearer ${TOKEN}\n`, headers: { "X-Team": "blue" } });
  const servers = await states(client, { held: "off", ev: "up" });
  expect(servers[1].tools).toBeGreaterThan(5);
  chat.model.queue.push(calls("mcp_ev_get-sum", { a: 2, b: 3 }), says(`Five, ${TOKEN}`));
  chat.say("Add them");
  await chat.answered(chat.dm, "Five, [FILTERED]");
  expect(chat.model.results).toEqual(["The sum of 2 and 3 is 5."]);
  const [config, security] = filesOf(site);
  expect(security).toMatch(new RegExp(`X-Team"?: "blue".*Bearer ${TOKEN}`, "s"));
  expect(config + gateway.stdout + gateway.stderr).not.toContain(TOKEN);

  await chat.settled();
  await gateway.kill("SIGTERM");
  await eventually(() => expect(front.sessions.size).toBe(0));
  await chat.restart();
  await states(client, { held: "off", ev: "up" });
  expect(held.pids).toEqual([]);

  await client.mcp.remove("ev");
  expect(filesOf(site).join()).not.toMatch(new RegExp(`${TOKEN}|${front.entry.url}`));
  expect(front.sessions.size).toBe(0);
  chat.say("Again");
  await chat.answered(chat.dm, "Hello.");
  expect(offered(chat.model).join()).not.toContain("mcp_");
});

test("one server is reconnected, added or removed without a break for the others", async ({ site, folder }) => {
  const [steady, flaky] = [new Planted(folder, "steady"), new Planted(folder, "flaky").set("broken")];
  const front = await everythingOverHttp({ authorization: `Bearer ${TOKEN}` });
  const mcp = { enabled: true, servers: { steady: steady.entry, flaky: flaky.entry, blank: { enabled: true } } };
  await site.configure({ tools: { mcp } }).gateway();
  const client = clientOf(site);
  const url = `${front.entry.url.replace("//", "//me:dummy-word@")}?key=dummy-in-a-query`;
  await client.mcp.add({ name: "My/Server.1", url });
  const servers = await states(client, { steady: "up", flaky: "down", blank: "down", "My/Server.1": "down" });
  expect(servers.slice(1).map(({ reason }) => reason)).toEqual(
    ["It exited", "neither a command", "HTTP 401"].map(containing),
  );
  expect(JSON.stringify(servers)).not.toContain("dummy");
  await client.mcp.remove("My/Server.1");

  flaky.unset("broken");
  await client.mcp.reconnect("flaky");
  await client.mcp.reconnect("blank");
  await states(client, { steady: "up", flaky: "up", blank: "down" });
  const started = flaky.pids.length;
  await client.mcp.reconnect("flaky");
  await eventually(() => expect(flaky.pids).toHaveLength(started + 1));
  await states(client, { steady: "up", flaky: "up", blank: "down" });
  expect(steady.pids).toHaveLength(1);
});

test("a server that is refused leaves the files alone, and a key's scope limits what it may do", async ({ site }) => {
  const { url } = (await everythingOverHttp()).entry;
  await site.configure({ tools: { mcp: { servers: { Taken: { url } } } } }).gateway();
  const client = clientOf(site);
  const before = filesOf(site);
  for (const [server, cause] of [
    [{ command: "true" }, "400 Unrecognized key"],
    [{ name: "taken" }, "409 There is an MCP server Taken already"],
    [{ name: "_comment" }, "400 A server's name must begin"],
    [{ url: "npx server" }, "400 The URL must be an http or https URL"],
    [{ token: "file://config.json" }, "400 The token cannot be a file://"],
    [{ headers: { "X-Key": "file://config.json" } }, "400 The header X-Key cannot be a file://"],
    [{ headers: { "X-Key": "a\r\nHost: b" } }, "400 The header X-Key must be ASCII text"],
    [{ headers: { "X Key": "a" } }, "400 A header's name"],
    [{ token: TOKEN, headers: { authorization: "a" } }, "400 The header authorization is given twice"],
  ])
    expect.soft(await refusal(client.mcp.add({ name: "new", url, ...server }))).toContain(cause);
  expect(await refusal(client.mcp.reconnect("Taken"))).toContain("409 Taken is off");
  expect(await refusal(client.mcp.remove("other"))).toContain("404 There is no MCP server other");

  const keyOf = async (scope) =>
    clientOf(site, (await site.run(["keys", "add", scope, "--scope", scope])).stdout.trim());
  const [reader, runner] = [await keyOf("read"), await keyOf("run")];
  await states(reader, { Taken: "off" });
  expect(await refusal(reader.mcp.reconnect("Taken"))).toContain("403");
  expect(await refusal(runner.mcp.add({ name: "new", url }))).toContain("403");
  expect(await refusal(runner.mcp.remove("Taken"))).toContain("403");
  expect(filesOf(site)).toEqual(before);
});

test("a server that the command replaces or removes leaves no token behind", async ({ site }) => {
  const { url } = (await everythingOverHttp({ authorization: `Bearer ${TOKEN}` })).entry;
  await site.configure().gateway();
  for (const name of ["a", "b"]) await clientOf(site).mcp.add({ name, url, token: TOKEN });
  expect((await site.run(["mcp", "test", "a", "--timeout", "1m"])).code).toBe(0);
  await site.run(["mcp", "add", "--force", "a", site.model.url]);
  await site.run(["mcp", "remove", "b"]);
  expect(filesOf(site).join()).not.toContain(TOKEN);
});
