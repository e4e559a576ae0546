import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { isTask, obedient, order } from "../support/agents.ts";
import { placesOf, UNSTORED } from "../support/canary.ts";
import { test } from "../support/contract.ts";
import { CAPTURED, clientOf, forked } from "../support/debug.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { API_KEY, latch, says } from "../support/model.ts";
import { conversationOn } from "../support/playground.ts";

const QUESTION = order("ask_user", { question: "Which *colour*?", options: ["Red", "Blue"] });
const WRITE = order("write_file", { path: "a.txt", content: "one\u202etwo" });

async function deskOn(chat, config, ...gateway) {
  chat.model.script = obedient;
  await chat.start(config, ...gateway);
  const desk = await conversationOn(chat.site, "agent");
  const send = async (text) => (await desk.api.ask(desk.id, { text })).exchange.id;
  return { ...desk, send, state: async () => (await desk.api.get(desk.id)).conversation.latest?.state };
}

describe.concurrent("a question", () => {
  test("it outlasts a crash, holds up no chat, and takes the first answer", async ({ chat }) => {
    const { id, api, client, send, request, answered, exchanges, state } = await deskOn(chat, {
      defaults: { max_parallel_turns: 1 },
    });
    expect(await state()).toBeUndefined();
    const exchange = await send(QUESTION);
    const asked = await request();
    expect(asked).toMatchObject({ kind: "question", question: "Which *colour*?", options: ["Red", "Blue"], side: "a" });
    chat.say("Hello");
    await chat.answered(chat.dm, "Re: Hello");
    await chat.gateway.kill();
    await chat.restart();
    expect(await request()).toEqual(asked);
    expect([await state(), (await client.getRun(asked.runId)).run.status]).toEqual(["waiting", "waiting"]);

    await expect(api.resolve(id, asked.callId, { approve: true })).rejects.toThrow("takes an answer");
    await expect(api.resolve(id, asked.callId, { answer: " " })).rejects.toMatchObject({ status: 400 });
    const other = await conversationOn(chat.site, "agent");
    await expect(api.resolve(other.id, asked.callId, { answer: "Red" })).rejects.toMatchObject({ status: 409 });
    const answers = ["Red", "Blue", "Green"];
    const tries = await Promise.allSettled(answers.map((answer) => api.resolve(id, asked.callId, { answer })));
    expect(tries.map(({ reason }) => reason?.status ?? 200).sort()).toEqual([200, 409, 409]);
    const first = answers[tries.findIndex(({ status }) => status === "fulfilled")];
    const [reply] = (await answered(exchange)).replies;
    expect([reply.answer, (await exchanges()).length, await state()]).toEqual([`Got: ${first}`, 1, "finished"]);

    // A replay and an import need nobody to answer again.
    expect((await forked(client, reply.run, "before_prompt_build", CAPTURED)).answer).toBe(`Got: ${first}`);
    const again = await forked(client, reply.run, "before_tool_call", { toolPolicyMap: { ask_user: "re_execute" } });
    expect(again.error.message).toContain("wait for one");
    const { trace } = await client.getTrace(asked.runId);
    expect(trace.notes.map(({ type }) => type)).toContain("question.asked");
    expect(await client.importTrajectory(await client.exportRun(asked.runId))).toMatchObject({ damaged: [] });
  });

  test("Stop ends it, and the conversation goes on", async ({ chat }) => {
    const { id, api, send, ask, request, answered, state } = await deskOn(chat);
    const exchange = await send(QUESTION);
    const { callId } = await request();
    await api.stop(id);
    await expect(api.resolve(id, callId, { answer: "Red" })).rejects.toThrow("no longer open");
    expect((await answered(exchange)).replies[0]).toMatchObject({
      status: "cancelled",
      calls: [{ outcome: "cancelled" }],
    });
    expect(await state()).toBe("stopped");
    expect((await ask("Next")).replies[0].answer).toBe("Re: Next");
    chat.model.queue.push({ status: 401 });
    await ask("Fail");
    expect(await state()).toBe("failed");

    await send(QUESTION);
    await request();
    await api.delete(id);
    expect((await api.list()).conversations).toEqual([]);
  });

  test("an answer to a turn that may not go on does not begin another", async ({ chat, site }) => {
    const { id, api, ask, request, answered, exchanges } = await deskOn(chat);
    const { key } = JSON.parse((await site.run(["keys", "add", "ci", "--scope", "run", "--json"])).stdout);
    const { exchange } = await clientOf(site, key).playground.ask(id, { text: QUESTION });
    const { callId } = await request();
    await site.run(["keys", "revoke", "ci"]);
    await api.resolve(id, callId, { answer: WRITE });
    expect((await answered(exchange.id)).replies[0].status).toBe("cancelled");
    await ask("Next");
    expect((await exchanges()).map(({ text }) => text)).toEqual([QUESTION, "Next"]);
  });

  test("each of two models gets its own answer", async ({ chat }) => {
    const { id, api, send, answered } = await deskOn(chat, { models: ["other"] });
    await api.change(id, { settings: { secondModel: "other" } });
    const exchange = await send(QUESTION);
    await eventually(async () => expect((await api.getRequests(id)).requests).toHaveLength(2));
    for (const { callId, side } of (await api.getRequests(id)).requests)
      await api.resolve(id, callId, { answer: side });
    expect((await answered(exchange)).replies.map(({ answer }) => answer)).toEqual(["Got: a", "Got: b"]);
  });

  test("an answer is kept as a message is: with no secret, and off the disk if text is", async ({ chat, site }) => {
    const { id, api, send, request, answered } = await deskOn(chat, {}, [], UNSTORED);
    const exchange = await send(QUESTION);
    await api.resolve(id, (await request()).callId, { answer: `canary ${API_KEY}` });
    await answered(exchange);
    expect(chat.model.results).toEqual(["canary [FILTERED]"]);
    expect(placesOf(site, "canary")).toEqual([]);
  });
});

describe.concurrent("an approval in the playground", () => {
  test("the call waits with all its arguments shown, and runs only if it is approved", async ({ chat }) => {
    const { id, api, folder, send, request, answered } = await deskOn(chat, { tools: { approval: "everyone" } });
    for (const approve of [false, true]) {
      const exchange = await send(WRITE);
      const { callId, ...shown } = await request();
      expect(shown).toMatchObject({ kind: "approval", tool: "write_file", because: "policy" });
      expect(shown.arguments).toMatch(/"path": "a.txt",\n {2}"content": "one\\u\{?202e\}?two"/i);
      expect(existsSync(join(folder, "a.txt"))).toBe(false);
      await expect(api.resolve(id, callId, { answer: "yes" })).rejects.toThrow("takes approve");
      await api.resolve(id, callId, { approve });
      await expect(api.resolve(id, callId, { approve: !approve })).rejects.toMatchObject({ status: 409 });
      const [call] = (await answered(exchange)).replies[0].calls;
      expect(call.approval).toMatchObject({ verdict: approve ? "approved" : "denied", by: "operator" });
      expect(existsSync(join(folder, "a.txt"))).toBe(approve);
    }
  });

  test("a background task asks in its conversation, which is not finished before the task is", async ({ chat }) => {
    const { id, api, folder, ask, request, state, exchanges } = await deskOn(chat, { tools: { approval: "everyone" } });
    const gate = latch();
    chat.model.script = (body) =>
      isTask(body) && body.messages.at(-1).role === "tool" ? says("Done.", gate) : obedient(body);
    await ask(order("spawn", { task: WRITE }));
    await api.resolve(id, (await request()).callId, { approve: true });
    await eventually(() => expect(existsSync(join(folder, "a.txt"))).toBe(true));
    expect(await state()).toBe("working");
    gate.open();
    await eventually(async () => expect(await state()).toBe("finished"));
    expect((await exchanges()).map(({ trigger }) => trigger)).toEqual(["message", "result"]);
  });

  test("unanswered, it is denied in time", async ({ chat }) => {
    const { id, api, ask } = await deskOn(chat, { tools: { approval: "everyone", approval_timeout_seconds: 0.2 } });
    expect((await ask(WRITE)).replies[0].answer).toEqual(containing("no member approved it in time"));
    expect((await api.getRequests(id)).requests).toEqual([]);
  });
});
