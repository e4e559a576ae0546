import { connect } from "node:net";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished } from "vitest";
import { isPublic, mayReach } from "../../src/tools/web/addresses.ts";
import { containing, test } from "../support/harness.ts";
import { serve } from "../support/http.ts";
import { calls, rounds, says } from "../support/model.ts";
import { SECRET, toolsIn } from "../support/tools.ts";

/** A loopback server that gives every request the same reply, and counts connections. */
async function page(status, headers, body = "") {
  const mock = await serve((_request, _body, response) => response.writeHead(status, headers).end(body));
  mock.connections = 0;
  mock.server.on("connection", () => mock.connections++);
  onTestFinished(mock.close);
  return mock;
}

async function fetcher(folder, web = { private_host_whitelist: ["127.0.0.1"] }) {
  const { use } = await toolsIn(folder, { tools: { web } });
  return (url, more) => use("web_fetch", { url, ...more });
}

// These look at the address alone. Nothing is connected to.
test.for([
  ...[
    "127.0.0.1",
    "0.0.0.0",
    "10.1.2.3",
    "172.16.0.1",
    "192.168.1.1",
    "169.254.1.1",
    "100.64.0.1",
    "198.18.0.1",
    "224.0.0.1",
  ],
  ...[
    "255.255.255.255",
    "::",
    "::1",
    "::ffff:127.0.0.1",
    "::7f00:1",
    "fe80::1",
    "fc00::1",
    "fec0::1",
    "64:ff9b::7f00:1",
    "2002:7f00:1::",
  ],
])("%s is not public", (address) => {
  expect(isPublic(address)).toBe(false);
});

test("ordinary addresses are public, and the whitelist takes names, addresses and ranges", () => {
  expect(["93.184.215.14", "2606:4700::1", "::ffff:93.184.215.14"].map(isPublic)).toEqual([true, true, true]);
  const allows = (entry) => mayReach("wiki.lan", "10.1.2.3", [entry]);
  expect(["Wiki.lan", "10.1.2.3", "10.0.0.0/8", "lan", "10.2.0.0/16", "fc00::/7"].map(allows)).toEqual([
    true,
    true,
    true,
    false,
    false,
    false,
  ]);
});

test.for([
  ["text/html", Buffer.concat([Buffer.from('<meta charset="gbk">'), Buffer.from("c4e3bac3", "hex")])],
  ["text/html; charset=utf8mb4", "你好"],
  [["text/html; charset=utf-8", "text/html"], "你好"],
])("a page sent as %j is read as a browser reads it", async ([type, body], { folder }) => {
  const { url } = await page(200, { "content-type": type }, body);
  expect(JSON.parse((await (await fetcher(folder))(url)).text).text).toBe("你好");
});

test("a page comes back as text, in its own charset", async ({ folder }) => {
  const html = "<head><style>p{}</style></head><h1>Café</h1><script>bad()</script><p>A &amp; <a href='/b'>B</a></p>";
  const { url } = await page(200, { "content-type": "text/html; charset=iso-8859-1" }, Buffer.from(html, "latin1"));
  const { text } = await (await fetcher(folder))(url);
  expect(JSON.parse(text)).toEqual({
    url: `${url}/`,
    status: 200,
    extractor: "html",
    truncated: false,
    length: 16,
    text: "Café\n\nA & B [/b]",
  });
});

test("maxChars cuts by characters, after secrets are removed", async ({ folder }) => {
  const { url } = await page(200, { "content-type": "text/plain" }, `${"😀".repeat(95)}${SECRET}`);
  const { text } = await (await fetcher(folder))(url, { maxChars: 100 });
  expect(JSON.parse(text)).toMatchObject({ truncated: true, length: 100, text: `${"😀".repeat(95)}[FILT` });
});

test("loopback is refused by default, however it is spelt, and is not connected to", async ({ folder }) => {
  const mock = await page(200, {});
  const fetch = await fetcher(folder, {});
  for (const host of ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]) {
    expect(await fetch(`http://${host}:${mock.port}`)).toMatchObject({
      outcome: "denied",
      text: containing("not a public address"),
    });
  }
  expect(mock.connections).toBe(0);
});

test("a redirect is followed to an allowed server, and refused to another", async ({ folder }) => {
  const second = await page(200, {}, "arrived");
  const first = await page(302, { location: second.url });
  const start = `http://localhost:${first.port}`;
  expect((await (await fetcher(folder, { private_host_whitelist: ["localhost"] }))(start)).text).toContain(
    "127.0.0.1 is not a public address",
  );
  expect([first.connections > 0, second.connections]).toEqual([true, 0]);
  expect(JSON.parse((await (await fetcher(folder))(start)).text)).toMatchObject({
    url: `${second.url}/`,
    text: "arrived",
  });
});

test("a proxy in the environment sees no request for a target that is not allowed", async ({ site }) => {
  const [proxy, target] = [await page(200, {}), await page(200, {})];
  site.model.script = rounds(calls("web_fetch", { url: target.url }), says("No."));
  await site.configure().run(["agent", "-m", "Go"], { env: { HTTP_PROXY: proxy.url, http_proxy: proxy.url } });
  expect(site.model.results).toEqual([containing("not a public address")]);
  expect([proxy.connections, target.connections]).toEqual([0, 0]);
});

test("the built command fetches through the configured proxy, and only what is allowed", async ({ site }) => {
  const [proxy, target] = [await page(500, {}), await page(200, { "content-type": "text/html" }, "<p>through</p>")];
  const tunnels = [];
  proxy.server.on("connect", ({ url }, socket) => {
    tunnels.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket
      .on("error", () => {})
      .pipe(connect(target.port, "127.0.0.1").on("error", () => {}))
      .pipe(socket);
  });
  const allowed = `localhost:${target.port}`;
  site.model.script = rounds(
    calls("web_fetch", { url: target.url }),
    calls("web_fetch", { url: `http://${allowed}` }),
    says("Done."),
  );
  await site
    .configure({ tools: { web: { proxy: proxy.url, private_host_whitelist: "localhost" } } })
    .run(["agent", "-m", "Go"]);
  expect(site.model.results).toEqual([containing("not a public address"), containing('"text":"through"')]);
  expect(new Set(tunnels)).toEqual(new Set([allowed]));
});

test.for([
  ["an endless redirect", [302, { location: "/again" }], "Gave up after 5 redirects"],
  ["a redirect to a file", [302, { location: "file:///notes.txt" }], "only http and https"],
  [
    "a small download that unpacks to a huge one",
    [200, { "content-encoding": "gzip" }, gzipSync(Buffer.alloc(11_000_000))],
    "fetch_limit_bytes",
  ],
  ["an image", [200, { "content-type": "image/png" }], "is image/png, not text"],
  ["a missing page", [404, {}, "gone"], '"status":404'],
])("%s is a failure that says why", async ([, reply, message], { folder }) => {
  const { url } = await page(...reply);
  expect(await (await fetcher(folder))(url)).toMatchObject({
    outcome: expect.stringMatching(/failed|denied/),
    text: containing(message),
  });
});

test("deeply nested HTML, a closed port and a bare name all give a result", async ({ folder }) => {
  const fetch = await fetcher(folder);
  const mock = await page(200, { "content-type": "text/html" }, `top${"<div>".repeat(10_000)}`);
  expect((await fetch(mock.url)).text).toContain('"text":"top');
  mock.close();
  expect((await fetch(mock.url)).text).toMatch(/^Could not fetch .*ECONNREFUSED/);
  expect((await fetch("just words")).outcome).toBe("invalid");
});
