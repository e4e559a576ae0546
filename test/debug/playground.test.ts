import { describe, expect } from "vitest";
import * as z from "zod";
import { asked, isSummary, isTask, obedient, order, questionsOf, systemOf } from "../support/agents.ts";
import { placesOf, UNSTORED } from "../support/canary.ts";
import { test } from "../support/contract.ts";
import { clientOf, forked, tokenOf } from "../support/debug.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { API_KEY, echo, latch, picturesOf, says, slowly } from "../support/model.ts";
import { conversationOn } from "../support/playground.ts";

const PICTURE = { name: "a.png", url: "data:image/png;base64,AAAA" };

const answersIn = (exchanges) => exchanges.flatMap(({ replies }) => replies.map(({ answer }) => answer));

describe.concurrent("the playground's routes", () => {
  test("they refuse what cannot be done, and say why", async ({ chat, site }) => {
    const gate = latch();
    await chat.start();
    const { id, api, ask, answered } = await conversationOn(site, "chat");
    await expect(api.getCode(id)).rejects.toThrow("Send a message first");
    const first = await ask("One");
    for (const [refused, words] of [
      [() => api.get("chat-none"), "chat-none names no conversation"],
      [() => api.delete("chat-none"), "chat-none names no conversation"],
      [() => api.change(id, { settings: { model: "tset" } }), "There is no model tset"],
      [() => api.change(id, { settings: { secondModel: "(demo)" } }), "There is no model (demo)"],
      [() => api.change(id, { settings: { agentId: "(lab)" } }), "There is no agent (lab)"],
      [() => api.change(id, { settings: { temperature: 3 } }), "settings.temperature"],
      [() => api.ask(id, { text: " " }), "needs text or an image"],
      [
        () => api.ask(id, { text: "", images: [{ name: "a.svg", url: "data:image/svg+xml;base64,AAAA" }] }),
        "Item 1 is not",
      ],
      [() => api.ask(id, { text: "x", replaces: "msg-none" }), "msg-none names no exchange"],
      [() => api.editAnswer(id, first.id, "b", "x"), "no such answer"],
      [() => api.getImage(id, first.id, 0), "No such image"],
    ])
      await expect(refused(), words).rejects.toThrow(words);

    chat.model.queue.push(says("Late.", gate));
    const { exchange } = await api.ask(id, { text: "Two" });
    for (const change of [() => api.ask(id, { text: "Three" }), () => api.deleteExchange(id, first.id)])
      await expect(change()).rejects.toMatchObject({ status: 409, message: containing("still being answered") });
    gate.open();
    expect(answersIn([await answered(exchange.id)])).toEqual(["Late."]);

    const reader = clientOf(site, (await site.run(["keys", "add", "reader"])).stdout.trim()).playground;
    expect((await reader.list()).conversations).toHaveLength(1);
    await expect(reader.delete(id)).rejects.toMatchObject({ status: 403 });
  });

  test("their answers are what /openapi.json says, and a body may come in chunks", async ({ chat, site }) => {
    chat.model.script = obedient;
    await chat.start();
    const { id, client, ask } = await conversationOn(site, "agent");
    await ask(order("list_dir", { path: "." }));
    const headers = { authorization: `Bearer ${tokenOf(site)}` };
    const text = await (await fetch(`${client.url}/openapi.json`)).text();
    const { paths, components } = JSON.parse(text.replaceAll("#/components/schemas/", "#/$defs/"));
    const one = "/api/playground/conversations/{conversation}";
    for (const pattern of [
      "/api/info",
      "/api/stats",
      "/api/facets",
      "/api/playground/conversations",
      one,
      `${one}/context`,
      `${one}/code`,
    ]) {
      const { schema } = paths[pattern].get.responses[200].content["application/json"];
      const answer = await (await fetch(client.url + pattern.replace("{conversation}", id), { headers })).json();
      expect(
        z.fromJSONSchema({ ...schema, $defs: components.schemas }).safeParse(answer).error,
        pattern,
      ).toBeUndefined();
    }
    const chunked = (body) =>
      fetch(`${client.url}/api/playground/conversations`, {
        method: "POST",
        headers,
        body: new Blob([body]).stream(),
        duplex: "half",
      });
    expect((await chunked('{"mode":"chat"}')).status).toBe(200);
    expect((await chunked(" ".repeat(5 << 20))).status).toBe(413);
  });

  test("a draft never shows half of a secret", async ({ chat, site }) => {
    const gate = latch();
    chat.model.queue.push(slowly(`The key is ${API_KEY.slice(0, 12)}`, gate.until, `${API_KEY.slice(12)} and more`));
    await chat.start();
    const { id, api } = await conversationOn(site, "chat");
    const events = await api.events();
    await api.ask(id, { text: "Tell me" });
    const drafts = [];
    for await (const { type, text } of events) {
      if (type === "run.ended") break;
      if (type === "draft" && drafts.push(text)) gate.open();
    }
    expect(drafts[0]).toBe("The key is");
    expect(drafts.join()).not.toContain(API_KEY.slice(0, 12));
  });
});

describe.concurrent("a playground's conversation", () => {
  test("a turn that a crash cuts off is answered after it, with the settings that it was sent with", async ({
    chat,
    site,
  }) => {
    chat.model.queue.push(says("Never.", latch()));
    await chat.start();
    const { id, api, answered } = await conversationOn(site, "chat", { system: "Be odd.", thinking: "low" });
    const { exchange } = await api.ask(id, { text: "Hi" });
    await eventually(() => expect(chat.model.requests).toHaveLength(1));
    await api.change(id, { settings: { system: null, thinking: null } });
    await chat.gateway.kill();
    await chat.restart();
    expect(answersIn([await answered(exchange.id)])).toEqual(["Hello."]);
    expect(chat.model.requests[1].body).toEqual(chat.model.requests[0].body);
  });

  test.for([
    ["chat", (system) => expect(system).toBe("Be odd.")],
    ["agent", (system) => expect(system).toMatch(/^You are PicoClaw(?!.*Be exact).*Be odd/s)],
  ])("in %s mode its system prompt holds, in a fork from the start too", async ([mode, check], { chat, site }) => {
    site.write("AGENT.md", "Be exact.");
    await chat.start();
    const { client, ask } = await conversationOn(site, mode, { system: "Be odd." });
    await forked(client, (await ask("Hi")).replies[0].run, "before_prompt_build");
    expect(chat.model.requests).toHaveLength(2);
    for (const body of asked(chat.model)) check(systemOf(body));
  });

  test("a model that is named gets the pictures itself", async ({ chat, site }) => {
    await chat.start({ models: ["eyes"], defaults: { image_model: "eyes" } });
    const { ask } = await conversationOn(site, "chat", { secondModel: "test" });
    const { replies } = await ask("", { images: [PICTURE] });
    expect(replies.map(({ run }) => run.model)).toEqual(["eyes", "test"]);
  });

  test("what is deleted leaves a summary too, one that is written and one that is under way", async ({
    chat,
    site,
  }) => {
    let summary = says("Notes on secret-one.");
    chat.model.script = (body) => (isSummary(body) ? summary : echo(body));
    await chat.start({ defaults: { summarize_message_threshold: 6 } });
    const { id, api, ask } = await conversationOn(site, "chat");
    const first = await ask("secret-one");
    const second = await ask("secret-two");
    for (const text of ["Three", "Four"]) await ask(text);
    await eventually(() => expect(site.query("SELECT 1 FROM summaries")).toHaveLength(1));
    expect((await api.getContext(id)).context.prompt.at(-1).text).toContain("secret-one");

    await api.deleteExchange(id, first.id);
    summary = says("Notes on secret-two.", latch());
    await ask("Five");
    await eventually(() => expect(asked(chat.model, isSummary)).toHaveLength(2));
    await api.deleteExchange(id, second.id);
    await ask("Six");
    const last = asked(chat.model, (body) => !isSummary(body)).at(-1);
    expect(questionsOf(last)).toEqual(["Three", "Four", "Five", "Six"]);
    expect(JSON.stringify(last)).not.toContain("secret-");
  });

  test("an edit or a deletion reaches the second model's copy of a turn", async ({ chat, site }) => {
    chat.model.script = echo;
    await chat.start({ models: ["other"] });
    const { id, api, ask } = await conversationOn(site, "chat");
    const [first, second] = [await ask("One"), await ask("Two")];
    await api.change(id, { settings: { secondModel: "other" } });
    await ask("Three");
    await api.deleteExchange(id, first.id);
    await api.editAnswer(id, second.id, "a", "Edited");
    await ask("Four");
    const { messages } = asked(chat.model, ({ model }) => model === "other").at(-1);
    expect(messages.slice(1).map(({ content }) => content.split("\n")[0])).toEqual([
      "Two",
      "Edited",
      "Three",
      "Re: Three",
      "Four",
    ]);
  });

  test("a background task's result appears in it, and deleting it stops what still runs and ends its jobs", async ({
    chat,
    site,
  }) => {
    const [first, never] = [latch(), latch()];
    const gates = [first, never];
    chat.model.script = (body) => (isTask(body) ? says("Forty-two.", gates.shift()) : obedient(body));
    await chat.start();
    const { id, client, api, ask, exchanges } = await conversationOn(site, "agent");
    await ask(order("spawn", { task: "Work it out" }));
    first.open();
    await eventually(async () =>
      expect((await exchanges())[1]).toMatchObject({
        trigger: "result",
        replies: [{ answer: containing("Forty-two.") }],
      }),
    );
    await ask(order("cron", { action: "add", message: "Later", at_seconds: 3600 }));
    await ask(order("spawn", { task: "Never ends" }));
    expect(site.query("SELECT 1 FROM jobs")).toHaveLength(1);
    await api.delete(id);
    expect((await client.listRuns({ chat: id })).runs.map(({ status }) => status)).toEqual([
      "cancelled",
      ...Array(5).fill("completed"),
    ]);
    for (const table of ["jobs", "turns", "inbox", "questions"])
      expect(site.query(`SELECT 1 FROM ${table}`), table).toEqual([]);
  });

  test("it outlives its traces, and picoclaw forget leaves nothing of it", async ({ chat, site }) => {
    chat.model.script = echo;
    await chat.start({ models: ["other"], debug: { trace_retention_days: 1 } });
    const { id, api, ask, exchanges } = await conversationOn(site, "chat", {
      system: "canary-system",
      secondModel: "other",
    });
    const exchange = await ask("canary-question", { images: [PICTURE] });
    await chat.gateway.kill("SIGTERM");
    site.query("UPDATE runs SET ended_at = 1");
    await chat.restart();
    await eventually(() =>
      expect(site.query("SELECT 1 FROM runs UNION SELECT 1 FROM conversations WHERE unswept > 0")).toEqual([]),
    );
    const reply = { status: "completed", run: null, answer: containing("canary-question") };
    expect(await exchanges()).toMatchObject([{ text: "canary-question", replies: [reply, reply] }]);
    expect((await api.getImage(id, exchange.id, 0)).size).toBe(3);
    expect((await api.get(id)).conversation.settings.system).toBe("canary-system");

    await ask("canary-again");
    expect((await site.run(["forget", "--chat", `debug-playground:${id}`, "--yes"])).code).toBe(0);
    expect([(await api.list()).conversations, placesOf(site, "canary-")]).toEqual([[], []]);
  });

  test("with no text stored, none of it reaches the disk", async ({ chat, site }) => {
    chat.model.script = echo;
    await chat.start({ models: ["other"] }, [], UNSTORED);
    const { id, api, ask, exchanges } = await conversationOn(site, "chat", { system: "canary-system" });
    const first = await ask("canary-question", { images: [{ ...PICTURE, name: "canary-name.png" }] });
    await api.change(id, { title: "canary-title", settings: { secondModel: "other" } });
    await api.editAnswer(id, first.id, "a", "canary-edit");
    await ask("canary-two");
    expect(answersIn(await exchanges())).toEqual(["canary-edit", "Re: canary-two", "Re: canary-two"]);
    expect((await api.getCode(id, "b")).code.curl).toContain("canary-edit");
    expect(placesOf(site, "canary-")).toEqual([]);
  });
});

describe.concurrent("what a page was shown is not what is stored", () => {
  test("regenerating, or changing one setting, leaves text that is masked as it was", async ({ chat, site }) => {
    const token = `ghp_${"a1B2".repeat(9)}`;
    await chat.start();
    const { id, api, ask } = await conversationOn(site, "chat", { system: `Like ${token}` });
    const first = await ask(`Decode ${token}`, { images: [PICTURE] });
    expect(first.text).toBe("Decode [FILTERED]");
    await api.change(id, { settings: { temperature: 1 } });
    await ask(undefined, { replaces: first.id });
    const body = asked(chat.model)[1];
    expect([systemOf(body), questionsOf(body), picturesOf(body).length]).toEqual([
      `Like ${token}`,
      [containing(`Decode ${token}`)],
      1,
    ]);
  });

  test("once traces have expired, a stopped turn is still stopped, and a task's result can still be removed", async ({
    chat,
    site,
  }) => {
    chat.model.script = (body) =>
      isTask(body) ? says("Forty-two.") : questionsOf(body).at(-1) === "Slow" ? says("No.", latch()) : obedient(body);
    await chat.start({ debug: { trace_retention_days: 1 } });
    const { id, api, ask, answered, exchanges } = await conversationOn(site, "agent");
    const { exchange: slow } = await api.ask(id, { text: "Slow" });
    await eventually(() => expect(chat.model.requests).toHaveLength(1));
    await api.stop(id);
    await answered(slow.id);
    await ask(order("spawn", { task: "Work it out" }));
    await eventually(async () => expect(answersIn(await exchanges())[2]).toContain("Forty-two."));
    await chat.gateway.kill("SIGTERM");
    site.query("UPDATE runs SET ended_at = 1");
    await chat.restart();
    await eventually(() => expect(site.query("SELECT 1 FROM runs")).toEqual([]));
    expect(await exchanges()).toMatchObject([
      { replies: [{ status: "cancelled", answer: null }] },
      {},
      { trigger: "result" },
    ]);
    await expect(api.editAnswer(id, slow.id, "a", "Made up")).rejects.toMatchObject({ status: 409 });
    await ask("Afresh", { replaces: slow.id });
    expect(questionsOf(asked(chat.model).at(-1))).toEqual(["Afresh"]);
  });

  test("replacing a question stops its background task, and deleting a conversation takes its own text off the disk", async ({
    chat,
    site,
  }) => {
    chat.model.script = (body) => (isTask(body) ? says("Late.", latch()) : obedient(body));
    await chat.start();
    const { id, client, api, ask } = await conversationOn(site, "agent");
    await ask("Never mind", { replaces: (await ask(order("spawn", { task: "Work it out" }))).id });
    expect((await client.listRuns({ trigger: "task" })).runs).toMatchObject([{ status: "cancelled" }]);
    await api.change(id, { title: "canary-title", settings: { system: "canary-unsent" } });
    await api.delete(id);
    expect(site.query("SELECT 1 FROM chunks WHERE CAST(data AS TEXT) LIKE '%canary-%'")).toEqual([]);
  });
});

describe.concurrent("exported code", () => {
  const bodyIn = ({ curl }) => JSON.parse(/<<'JSON'\n(.*)\nJSON\n$/s.exec(curl)[1]);

  test("is the last request: with its failed call, its picture, the routed model, and a question that was refused", async ({
    chat,
    site,
  }) => {
    // By chance, part of it looks like a token.
    const url = `data:image/png;base64,${"A".repeat(5000)}/AIza${"B".repeat(34)}+AAAAAAA`;
    chat.model.script = obedient;
    await chat.start({ models: ["light"], defaults: { routing: { enabled: true, light_model: "light" } } });
    const { id, api, ask } = await conversationOn(site, "agent");
    for (const [text, more, reply] of [
      [order("read_file", { path: "gone" })],
      ["Rude", {}, { status: 400 }],
      ["Look", { images: [{ name: "a.png", url }] }],
    ]) {
      if (reply) chat.model.queue.push(reply);
      await ask(text, more);
      expect(bodyIn((await api.getCode(id)).code), text).toEqual(asked(chat.model).at(-1));
    }
    expect([asked(chat.model)[0].model, JSON.stringify(asked(chat.model).at(-1))]).toEqual([
      "light",
      containing("/AIza"),
    ]);
  });

  test("reads the vendor's variable only for the vendor's own service, and each custom header from its own", async ({
    chat,
    site,
  }) => {
    const vendor = { model_name: "vendor", model: "openai/gpt-5.4", api_keys: [API_KEY] };
    const local = {
      ...vendor,
      model_name: "test",
      api_base: chat.model.url,
      custom_headers: { "x-api-key": "another-dummy-secret" },
    };
    await chat.start({ model_list: [local, vendor] });
    const { id, api, ask } = await conversationOn(site, "chat");
    await ask("Hi");
    expect((await api.getCode(id)).code.variables).toEqual(["MODEL_API_KEY", "HEADER_X_API_KEY"]);
    // Only written. Nothing is sent to it.
    await api.change(id, { settings: { model: "vendor" } });
    expect((await api.getCode(id)).code).toMatchObject({
      variables: ["OPENAI_API_KEY"],
      curl: containing("https://api.openai.com/v1/"),
    });
  });
});

test("the failure lab costs nothing, so a cost limit does not stop it", async ({ chat, site }) => {
  await chat.start({
    model: { price: { input: 1000, output: 0 } },
    defaults: { max_cost_usd: { per_chat_per_day: 0.01 } },
  });
  const client = clientOf(site);
  await client.waitForRun((await client.createRun({ message: "Hi" })).run.runId);
  const { run } = await client.waitForRun((await client.breakRun("tool_loop")).run.runId);
  expect(run.findings).toMatchObject([{ code: "tool_loop" }]);
});
