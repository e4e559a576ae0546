import { once } from "node:events";
import { request as forward } from "node:http";
import { createServer } from "node:net";
import { describe, expect, onTestFinished } from "vitest";
import { callsOf, textOf, textParts } from "../../src/run/messages.ts";
import { containing } from "../support/harness.ts";
import { eventually, freePort, serve } from "../support/http.ts";
import { API_KEY, calls, latch, says } from "../support/model.ts";
import { PROTOCOLS, round, test, tool, user } from "../support/protocols.ts";
import { httpProxy, PROXY_PASSWORD, PROXY_USER, socksProxy } from "../support/telegram-proxy.ts";

const NAMES = Object.keys(PROTOCOLS);
const TWO_CALLS = {
  text: "Looking.",
  thought: "A private thought.",
  calls: [
    ["look", { at: "é".repeat(300) }],
    ["list", {}],
  ],
};

const TREE = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  properties: { root: { $ref: "#/$defs/Node" }, limit: { anyOf: [{ type: "integer" }, { type: "null" }] } },
  additionalProperties: false,
  $defs: { Node: { type: "object", properties: { children: { type: "array", items: { $ref: "#/$defs/Node" } } } } },
};
const EITHER = { oneOf: ["by_id", "by_name"].map((key) => ({ type: "object", properties: { [key]: { const: 1 } } })) };

/** Leads to `port` on loopback. Unlike the one for Telegram it passes a query on, which Gemini's path has. */
async function forwardingProxy(port) {
  const asked = [];
  const proxy = await serve(({ url, method, headers }, body, response) => {
    const { host, pathname, search } = new URL(url);
    asked.push(host);
    forward({ host: "127.0.0.1", port, path: pathname + search, method, headers, agent: false })
      .on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)))
      .end(body);
  });
  return { ...proxy, asked };
}

describe.each(NAMES)("%s", (name) => {
  const { dialect, sibling, busy } = PROTOCOLS[name];

  /** The events of a reply, up to and after the first piece of its text. */
  function halves(server) {
    const record = { url: "/v1beta/models/m:streamGenerateContent?alt=sse", body: { model: "m" }, headers: {} };
    const events = server.dialect.eventsOf(says(`${"a".repeat(200)}rest`), 1, record);
    const cut = events.findIndex((event) => JSON.stringify(event).includes("aaa")) + 1;
    return [events.slice(0, cut), events.slice(cut)];
  }

  describe("a reply", () => {
    test("has its text and usage, and both bodies are kept byte for byte", async ({ vendor }) => {
      const server = await vendor(name);
      const sent = [];
      const sending = async (body) => {
        await new Promise(setImmediate);
        sent.push([body, server.requests.length]);
      };
      const attempt = await server.ask(says("Grüße 👋", { thought: "Hm", cached: 40 }), { call: { sending } });
      expect(attempt).toMatchObject({ ok: true, finish: "stop", response: server.last().response });
      const cacheWriteTokens = name === "anthropic" ? 5 : undefined;
      expect(attempt.usage).toEqual({ inputTokens: 100, cachedInputTokens: 40, cacheWriteTokens, outputTokens: 10 });
      expect(textOf(attempt.message)).toBe("Grüße 👋");
      expect(attempt.message.parts[0]).toMatchObject({ type: "reasoning", text: "Hm" });
      expect(sent).toEqual([[server.last().raw, 0]]);
      expect(server.last().raw).toContain("Be brief.");
      expect(JSON.stringify(attempt)).not.toContain(API_KEY);
    });

    test("is shown as it is written", async ({ vendor }) => {
      const server = await vendor(name);
      const [first, rest] = halves(server);
      const gate = latch();
      const writing = (text) => text() === "a".repeat(200) && gate.open();
      const { message } = await server.ask({ events: [...first, gate.until, ...rest] }, { call: { writing } });
      expect(textOf(message)).toBe(`${"a".repeat(200)}rest`);
    });

    test("may come with comments, and on a connection that stays open", async ({ vendor }) => {
      const server = await vendor(name);
      const events = [": keep-alive", ...halves(server).flat()];
      expect(await server.ask({ events, end: "hang" })).toMatchObject({ ok: true, usage: { inputTokens: 100 } });
    });

    test("says when it was cut short or filtered, and fails when it is empty", async ({ vendor }) => {
      const { ask } = await vendor(name);
      expect((await ask(says("Part", { finish: "length" }))).finish).toBe("length");
      expect((await ask(says("Part", { finish: "content_filter" }))).finish).toBe("filtered");
      expect(await ask({ thought: "Hm" })).toMatchObject({ failure: { kind: "empty" }, usage: { outputTokens: 10 } });
      expect((await ask({ finish: "length" })).error).toContain("reached max_tokens");
      expect((await ask({ finish: "content_filter" })).failure.kind).toBe("rejected");
    });
  });

  describe("a request", () => {
    test("carries pictures, extra_body and custom_headers", async ({ vendor }) => {
      const server = await vendor(name);
      const data = Buffer.from("a picture").toString("base64");
      const extra = name === "gemini" ? { safetySettings: [] } : { top_k: 3 };
      await server.ask(undefined, {
        messages: [user("See \ud83d", { type: "image", mime: "image/png", data })],
        extra_body: extra,
        custom_headers: { "X-Team": "a" },
      });
      expect(server.last()).toMatchObject({ body: extra, headers: { "x-team": "a", "user-agent": "agent" } });
      expect(server.last().raw).toMatch(new RegExp(`image/png.{1,10}${data}`));
    });

    test("repeats the one before it, so that caches and the store can share it", async ({ vendor }) => {
      const server = await vendor(name);
      const first = await server.ask(TWO_CALLS);
      await server.ask(undefined, { messages: [user("Hi"), ...round(first)] });
      const [before, after] = server.requests.map(({ raw }) => raw);
      const shared = before.slice(0, before.indexOf("</runtime_context>"));
      expect(shared).toContain('"look"');
      expect(after.slice(0, shared.length)).toBe(shared);
    });

    test("takes any tool's schema, as it is or made simple", async ({ vendor }) => {
      const server = await vendor(name);
      const request = { tools: [tool("tree", TREE), tool("either", EITHER), tool("bare", {})] };
      expect((await server.ask(undefined, { request })).ok).toBe(true);
      expect(server.last().raw).toMatch(/"children".*"by_id".*"by_name"/s);
      expect(server.last().raw).toContain('"anyOf"');
      await server.ask(undefined, { request, tool_schema_transform: "simple" });
      expect(server.last().raw).toContain('"limit":{"type":"integer"}');
      expect(server.last().raw).not.toMatch(/\$ref|\$defs|anyOf|oneOf|"const"|additionalProperties/);
    });

    test.for([
      ["http", forwardingProxy],
      ["socks5", socksProxy],
    ])("goes through a %s proxy", async ([scheme, start], { vendor }) => {
      const server = await vendor(name);
      const { port, host } = new URL(server.url);
      const through = await start(Number(port));
      onTestFinished(() => void through.close());
      const proxy = `${scheme}://${PROXY_USER}:${encodeURIComponent(PROXY_PASSWORD)}@127.0.0.1:${through.port}`;
      const api_base = server.url.replace(host, `localhost:${port}`);
      expect((await server.ask(undefined, { proxy, api_base })).ok).toBe(true);
      expect(through.asked).toEqual([`localhost:${port}`]);
    });
  });

  describe("history", () => {
    test("gives signatures back in the turn and in the next, to their own model alone", async ({ vendor }) => {
      const server = await vendor(name);
      const first = await server.ask(TWO_CALLS);
      expect(callsOf(first.message).map((call) => [call.name, JSON.parse(call.arguments)])).toEqual(TWO_CALLS.calls);
      const messages = [user("Hi"), ...round(first)];
      const second = await server.ask(says("Done.", { thought: "Another thought." }), { messages });
      const seals = server.requests.map(({ seal }) => seal);
      expect(server.last().raw).toContain(seals[0]);

      messages.push(...round(second), user("More"));
      await server.ask(undefined, { messages, model: sibling });
      for (const seal of seals) expect(server.last().raw).not.toContain(seal);
      await server.ask(undefined, { messages });
      for (const seal of seals) expect(server.last().raw).toContain(seal);
    });

    test.for(NAMES.filter((other) => other !== name))("can go to %s mid-turn, and back", async (other, { vendor }) => {
      const [home, away] = [await vendor(name), await vendor(other)];
      const messages = [user("Hi"), ...round(await home.ask(TWO_CALLS))];
      messages.push(...round(await away.ask({ ...TWO_CALLS, thought: "Elsewhere." }, { messages })));
      expect(away.last().raw.match(/found/g)).toHaveLength(2);
      expect((await home.ask(undefined, { messages })).ok).toBe(true);
      expect(home.last().raw).toContain(home.requests[0].seal);
    });

    test("holds under another key, with a message right after a result", async ({ vendor }) => {
      const server = await vendor(name);
      const messages = [user("Hi"), ...round(await server.ask(TWO_CALLS), "failed"), user("Wait")];
      expect((await server.ask(undefined, { messages, api_keys: [`${API_KEY}-2`] })).ok).toBe(true);
      expect(server.last().raw).toMatch(/Error: found.*Wait/);
    });

    test("holds once it is pruned and rewritten", async ({ vendor }) => {
      const server = await vendor(name);
      const [reply, , result] = round(await server.ask(TWO_CALLS));
      const keeping = (wanted) => ({ ...reply, parts: reply.parts.filter(wanted) });
      const pruned = [keeping((part) => part.name !== "look"), result];
      const uncalled = keeping(({ type }) => type !== "tool_call");
      const thoughtOnly = keeping(({ type }) => type === "reasoning");
      for (const messages of [
        [user("Hi"), ...pruned],
        [user("Hi"), uncalled, ...pruned],
        [user("Hi"), thoughtOnly, user("And?")],
        [...pruned, user("And?")],
      ]) {
        for (const rewritten of [0, messages.length])
          expect((await server.ask(undefined, { messages, request: { rewritten } })).ok).toBe(true);
      }
    });

    test("may name tools that are not offered, with no tools and no limit at all", async ({ vendor }) => {
      const server = await vendor(name);
      const messages = [user("Hi"), ...round(await server.ask(TWO_CALLS))];
      for (const request of [{ tools: [tool("other")] }, { tools: [], maxTokens: undefined, system: "" }])
        expect((await server.ask(undefined, { messages, request })).ok).toBe(true);
    });

    test("is not spoilt by a bad name, cut arguments, or an id that is used again", async ({ vendor }) => {
      const server = await vendor(name);
      const bad = await server.ask(calls(`9 ${"bad/".repeat(40)}`, '{"path": "cu', { finish: "length" }));
      expect(callsOf(bad.message)[0].arguments).toBe('{"path": "cu');
      const again = structuredClone(bad);
      Object.assign(callsOf(again.message)[0], { id: "an imported|id ".repeat(9), name: "a.b c" });
      const blank = { role: "assistant", parts: textParts(" \n") };
      const messages = [user("Hi"), blank, user("Hi"), ...round(bad, "invalid"), ...round(again, "unknown_tool")];
      expect((await server.ask(undefined, { messages })).ok).toBe(true);
    });
  });

  describe("a failure", () => {
    test("is classed by its status, whatever its text", async ({ vendor }) => {
      const { ask } = await vendor(name);
      const body = { error: { message: "quota context 429 timeout unauthorized" } };
      const kinds = { 400: "rejected", 401: "auth", 402: "billing", 404: "not_found", 408: "timeout", 529: "server" };
      for (const [status, kind] of Object.entries(kinds)) {
        const attempt = await ask({ status: Number(status), body });
        expect(attempt).toMatchObject({ failure: { kind, status: Number(status) }, response: JSON.stringify(body) });
      }
      const { failure } = await ask({ status: 429, headers: { "retry-after": "7" } });
      expect(failure).toMatchObject({ kind: "rate_limit", retryAfterMs: 7000 });
    });

    test("inside a stream is no answer, and what came is kept", async ({ vendor }) => {
      const server = await vendor(name);
      const [first, rest] = halves(server);
      for (const [kind, reply] of [
        ["rate_limit", { events: [busy] }],
        ["rate_limit", { events: [...first, busy] }],
        ["network", { events: first }],
        ["network", { events: first, end: "cut" }],
        ["server", { events: ["<html>"] }],
        ["server", { status: 200, body: { hello: "world" } }],
      ]) {
        expect(await server.ask(reply)).toMatchObject({
          ok: false,
          failure: { kind },
          response: server.last().response,
        });
      }
      const misshapen = JSON.parse(JSON.stringify(first.at(-1)).replace(/"a{200}"/, "5"));
      expect((await server.ask({ events: [...first, misshapen, ...rest] })).failure.kind).toBe("server");
    });

    test("is a timeout after silence, and a refusal past 32 MiB", async ({ vendor }) => {
      const server = await vendor(name);
      const stalled = await server.ask({ events: halves(server)[0], end: "hang" }, { request_timeout: 2 });
      expect(stalled).toMatchObject({ failure: { kind: "timeout" }, response: containing("aaa") });
      const { error } = await server.ask({ events: Array(33).fill(`: ${"x".repeat(1024 * 1024)}`) });
      expect(error).toBe("The response is larger than 32 MiB.");
    });

    test("to connect names the host, and a redirect is not followed", async ({ vendor }) => {
      const [server, elsewhere] = [await vendor(name), await vendor(name)];
      const api_base = `http://127.0.0.1:${await freePort()}${dialect.root}`;
      expect(await server.ask(undefined, { api_base })).toMatchObject({
        failure: { kind: "network" },
        error: containing("ECONNREFUSED"),
      });
      const { error } = await server.ask({ status: 307, headers: { location: elsewhere.url } });
      expect(error).toContain("Redirects are not followed");
      expect(elsewhere.requests).toEqual([]);
    });

    test("throws only for an abort, which ends the request, or for an error from sending", async ({ vendor }) => {
      const server = await vendor(name);
      const full = new Error("The disk is full.");
      await expect(server.ask(undefined, { call: { sending: () => Promise.reject(full) } })).rejects.toBe(full);
      expect(server.requests).toEqual([]);

      const stop = new AbortController();
      const reason = new Error("Stopped.");
      const call = { signal: stop.signal, writing: () => stop.abort(reason) };
      await expect(server.ask({ events: halves(server)[0], end: "hang" }, { call })).rejects.toBe(reason);
      await eventually(() => expect(server.last().cancelled).toBe(true));
    });
  });
});

describe("a proxy", () => {
  test("that refuses the tunnel, says nothing or is miswritten is not taken for the provider", async ({ vendor }) => {
    const server = await vendor("anthropic");
    const refusing = await httpProxy(0);
    const silent = createServer((socket) => socket.on("error", () => {}));
    await once(silent.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void [refusing.close(), silent.close()]);
    const through = (proxy) =>
      server.ask(undefined, { proxy, api_base: server.url.replace("http:", "https:"), request_timeout: 2 });
    expect(await through(`http://127.0.0.1:${refusing.port}`)).toMatchObject({
      failure: { kind: "network" },
      error: containing("proxy: status 403"),
    });
    expect((await through(`http://127.0.0.1:${silent.address().port}`)).failure.kind).toBe("timeout");
    expect((await through(`http://a:100%@127.0.0.1:${refusing.port}`)).error).toBe(
      "Write each % in the proxy of m as %25.",
    );
  });
});
