import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { containing, test, writeTo } from "../support/harness.ts";
import { eventually, serve } from "../support/http.ts";
import { SECRET } from "../support/tools.ts";
import { filesOf, pluginsIn } from "./support.ts";

const ok = (text) => ({ outcome: "ok", text });
const failed = (text) => ({ outcome: "failed", text: containing(text) });
const denied = (text) => ({ outcome: "denied", text: containing(text) });

const FILE_TOOLS = {
  read: "({ path }, host) => host.readFile(path)",
  list: "({ path }, host) => host.listDir(path)",
  write: "({ path }, host) => host.writeFile(path, 'new')",
};
const READ_WRITE = { permissions: { files: ["read", "write"] } };

async function server(handle) {
  const seen = [];
  const { port, url, close } = await serve((request, _, response) => {
    seen.push(request.url);
    handle(request, response);
  });
  onTestFinished(close);
  return { seen, url, host: `127.0.0.1:${port}` };
}

test("work without an end is stopped, wherever it is spent", async ({ folder }) => {
  const { add, use } = await pluginsIn(folder);
  const tools = {
    loop: "() => { for (;;) try { for (;;); } catch {} }",
    regex: "() => /(a+)+$/.test('a'.repeat(64) + '!')",
    chain: "async () => { for (;;) await 0; }",
    logs: "() => { for (;;) console.log('x'); }",
    result: "() => ({ toJSON() { for (;;); } })",
  };
  await add("slow", tools, { timeout_seconds: 1 });
  const parameters = { type: "object", properties: { text: { type: "string", pattern: "^(a+)+$" } } };
  await add(
    "schema",
    { check: "() => 1" },
    { timeout_seconds: 1, tools: [{ name: "check", description: "A.", parameters }] },
  );

  const calls = [
    ...Object.keys(tools).map((name) => use(`slow_${name}`)),
    use("schema_check", { text: `${"a".repeat(64)}!` }),
  ];
  for (const result of await Promise.all(calls))
    expect(result).toEqual({ outcome: "timeout", text: "The plugin was stopped after 1 s." });
});

test("memory, the stack, results and uses of the host have bounds, and a call leaves nothing behind", async ({
  folder,
}) => {
  const { add, use, root } = await pluginsIn(folder);
  const tools = {
    arrays: "() => { const all = []; for (;;) all.push(new Array(1e5).fill(1)); }",
    objects: "() => { let last; for (;;) last = { last }; }",
    measure:
      "() => { const all = []; try { for (;;) all.push(new Uint8Array(2 ** 20)); } catch { return all.length; } }",
    full: `(_, host) => { const all = []; try { for (;;) all.push(new Uint8Array(2 ** 20)); } catch {}
      all.pop(); try { return host.readFile("big.txt").length; } catch { return "caught"; } }`,
    deep: "function deep() { return deep() + 1; }",
    nested: "() => JSON.parse('['.repeat(1e6))",
    never: "() => new Promise(() => {})",
    long: "() => 'x'.repeat(3e7)",
    flood: "(_, host) => { for (;;) try { host.listDir('.'); } catch {} }",
    fill: "(_, host) => { for (let n = 0; ; n++) host.writeFile('out/' + n, 'x'.repeat(3 * 2 ** 20)); }",
    state: "() => [globalThis.count = (globalThis.count ?? 0) + 1, typeof process, typeof require, typeof fetch]",
    imports: "() => import('node:fs')",
  };
  await add("p", tools, { ...READ_WRITE, timeout_seconds: 60 });
  writeTo(join(root, "big.txt"), "x".repeat(7e6));

  for (const name of ["arrays", "objects", "full"])
    expect(await use(`p_${name}`), name).toEqual(failed("ran out of memory. It may use 128 MiB."));
  expect(Number((await use("p_measure")).text)).toSatisfy((mib) => mib > 64 && mib < 128);
  expect(await use("p_deep")).toEqual(failed("stack"));
  expect(await use("p_nested")).toEqual(failed("stack"));
  expect(await use("p_never")).toEqual(failed("nothing will settle"));
  expect(await use("p_long")).toEqual(ok(`${"x".repeat(50_000)}\n[TRUNCATED at 50000 characters]`));
  expect(await use("p_flood")).toEqual(failed("stopped after 200 uses"));
  expect(await use("p_fill")).toEqual(failed("may write 8 MiB in all"));
  expect(readdirSync(join(root, "out"))).toEqual(["0", "1"]);
  expect(await use("p_imports")).toEqual(failed("node:fs"));
  for (const _ of [1, 2]) expect(await use("p_state")).toEqual(ok('[1,"undefined","undefined","undefined"]'));
});

test("three calls run at once, and a stop ends one that runs or waits", async ({ folder }) => {
  const { add, tool, context, root } = await pluginsIn(folder);
  await add(
    "p",
    { spin: "({ id }, host) => { host.writeFile(id, ''); for (;;); }" },
    { ...READ_WRITE, timeout_seconds: 60 },
  );
  const spin = await tool("p_spin");
  const start = (id) => {
    const control = new AbortController();
    const result = spin.run({ id }, { ...context, signal: control.signal }).catch((reason) => reason);
    return async () => {
      control.abort("stopped");
      expect(await result).toBe("stopped");
    };
  };
  const running = (ids) => eventually(() => expect(readdirSync(root).join("")).toBe(ids));

  const [a, b, c] = [..."abc"].map(start);
  await running("abc");
  const [d, e] = [..."de"].map(start);
  await d();
  await a();
  await running("abce");
  await Promise.all([b(), c(), e()]);
});

test("paths cannot leave the run's folder, whatever is open to the file tools", async ({ folder }) => {
  const open = { agents: { defaults: { restrict_to_workspace: false } }, tools: { allow_read_paths: [".*"] } };
  const { add, use, root } = await pluginsIn(join(folder, "home"), open, join(folder, "work"));
  await add("p", FILE_TOOLS, READ_WRITE);
  const outside = join(folder, "outside", "a.txt");
  writeTo(outside, "old");
  writeTo(join(folder, "work-2", "a.txt"), "old");
  symlinkSync(outside, join(root, "link"));
  symlinkSync(join(folder, "outside"), join(root, "door"));
  symlinkSync(join(folder, "outside", "new.txt"), join(root, "dangling"));

  for (const path of ["../outside/a.txt", outside, "../work-2/a.txt", "link", "door/a.txt", "dangling"])
    for (const tool of ["p_read", "p_write"])
      expect(await use(tool, { path }), path).toEqual(denied("outside the workspace"));
  for (const path of ["..", "door"]) expect(await use("p_list", { path })).toEqual(denied("outside the workspace"));
  expect([readdirSync(join(folder, "outside")), readFileSync(outside, "utf8")]).toEqual([["a.txt"], "old"]);

  expect(await use("p_write", { path: "in/b.txt" })).toMatchObject({ outcome: "ok" });
  expect(await use("p_read", { path: "in/b.txt" })).toEqual(ok("new"));
  expect(await use("p_list", { path: "." })).toEqual(ok('["dangling","door","in/","link"]'));
});

test("a plugin reaches neither its own grant nor a secret, even where the home is the workspace", async ({
  folder,
}) => {
  const { add, use } = await pluginsIn(folder, {}, folder);
  await add("p", { ...FILE_TOOLS, spell: "({ path }, host) => [...host.readFile(path)].join(' ')" }, READ_WRITE);
  writeTo(join(folder, "notes.txt"), `\uFEFF${SECRET}`);
  writeTo(join(folder, "wide.txt"), Buffer.from(SECRET, "utf16le"));

  expect(await use("p_write", { path: "data/plugins/p.json" })).toEqual(denied("private to the gateway"));
  expect(await use("p_read", { path: "config.json" })).toEqual(denied("private to the gateway"));
  expect(await use("p_spell", { path: "notes.txt" })).toEqual(ok("[ F I L T E R E D ]"));
  expect(await use("p_spell", { path: "wide.txt" })).toEqual(failed("not UTF-8"));
});

test("only granted hosts are asked, also after a redirect, and private ones only if whitelisted", async ({
  folder,
}) => {
  const other = await server((_, response) => response.end("other"));
  const named = await server(({ url }, response) => {
    if (url === "/page")
      response.writeHead(200, { "content-type": "text/plain; charset=latin1" }).end(`é ${SECRET}`, "latin1");
    else response.writeHead(302, { location: url === "/away" ? other.url : "/page" }).end();
  });
  const whitelisted = { tools: { web: { private_host_whitelist: ["127.0.0.1"] } } };
  const { add, use, manager } = await pluginsIn(folder, whitelisted);
  const get = "({ url }, host) => host.fetch(url).text.toLowerCase()";
  await add("p", { get }, { permissions: { network: [named.host, other.host] } });
  await manager.change("p", { granted: { files: [], network: [named.host] } });

  expect(await use("p_get", { url: `${named.url}/moved` })).toEqual({ ...ok("é [filtered]"), taints: ["web"] });
  expect(await use("p_get", { url: other.url })).toEqual(denied(`may not fetch from ${other.host}`));
  expect(await use("p_get", { url: `${named.url}/away` })).toEqual({ ...denied(other.host), taints: ["web"] });
  expect(await use("p_get", { url: `ftp://${named.host}/` })).toMatchObject(denied("only http and https"));
  expect(await (await pluginsIn(folder)).use("p_get", { url: named.url })).toMatchObject(
    denied("not a public address"),
  );
  expect([named.seen, other.seen]).toEqual([["/moved", "/page", "/away"], []]);
});

test("a tool's reach follows its grant, an update gains nothing, and a withdrawal holds within a turn", async ({
  folder,
}) => {
  const { add, use, tool, manager, context, root } = await pluginsIn(folder);
  const all = { files: ["read", "write"], network: ["a.example"] };
  await add("p", FILE_TOOLS, { permissions: all });
  const traits = async (files, network) => {
    await manager.change("p", { granted: { files, network } });
    const { reach, repeatable, brings, plugin } = await tool("p_write");
    return [reach, repeatable, brings, plugin];
  };
  expect(await traits([], [])).toEqual(["own_chat", true, undefined, "p"]);
  expect(await traits(["read"], [])).toEqual(["read_files", true, undefined, "p"]);
  expect(await traits(["read"], all.network)).toEqual(["network", true, "web", "p"]);
  const early = await tool("p_write");
  expect(await traits(all.files, all.network)).toEqual(["write_files", false, "web", "p"]);
  expect(await early.run({ path: "a" }, context)).toEqual(denied("may not write files"));

  const held = await tool("p_write");
  await manager.install(filesOf("p", FILE_TOOLS, { permissions: { files: ["read"] } }));
  expect(await manager.install(filesOf("p", FILE_TOOLS, { permissions: all }))).toMatchObject({
    enabled: true,
    granted: { files: ["read"], network: [] },
  });
  expect(await use("p_write", { path: "a" })).toEqual(denied("may not write files"));
  expect(await held.run({ path: "a" }, context)).toEqual(denied("may not write files"));
  await manager.remove("p");
  expect(await held.run({ path: "a" }, context)).toEqual(denied("no longer enabled"));
  expect(existsSync(join(root, "a"))).toBe(false);
});

test("a mistake in either file is named, and leaves the installed version", async ({ folder }) => {
  const { add, use, manager } = await pluginsIn(folder);
  const good = filesOf("p", { hi: "() => 'hi'" });
  await add("p", { hi: "() => 'first'", bug: "() => null.x" });
  const declaring = (manifest) => filesOf("p", { hi: "() => 1" }, manifest);
  const taking = (a) =>
    declaring({ tools: [{ name: "hi", description: "A.", parameters: { type: "object", properties: { a } } }] });

  for (const [files, message] of [
    [{ ...good, manifest: "{" }, "plugin.json is not JSON"],
    [declaring({ name: "../p" }), "name: use up to 24"],
    [declaring({ permisions: {} }), '"permisions"'],
    [declaring({ permissions: { network: ["*.example.com"] } }), "permissions.network.0: give a host"],
    [taking({ type: "text" }), "properties.a.type: this is not a type"],
    [taking({ type: "array" }), "an array needs items"],
    [taking({ $ref: "#/$defs/b", $defs: { b: { type: "array" } } }), "$defs.b: an array needs items"],
    [taking({ type: "string", pattern: "(" }), "The parameters of hi cannot be checked"],
    [{ ...good, source: "\nexport function hi( {" }, /SyntaxError.*plugin\.js:2/],
    [{ ...good, source: "export const ho = () => 1;" }, "exports no function hi"],
    [{ ...declaring({ timeout_seconds: 1 }), source: "for (;;);" }, "stopped after 1 s"],
  ])
    await expect(manager.install(files)).rejects.toThrow(message);
  expect(await use("p_hi")).toEqual(ok("first"));
  expect((await use("p_bug")).text).toMatch(/^TypeError.*\(plugin\.js:2\)$/);

  await manager.install({ manifest: `\uFEFF${good.manifest}\r\n`, source: `\uFEFF${good.source}\r\n` });
  expect(await use("p_hi")).toEqual(ok("hi"));
});
