import { findingsOf } from "../../../src/debug/findings/findings.ts";
import { shapeOf } from "../../../src/run/record.ts";
import { Masker } from "../../../src/text/mask.ts";

export const SECRET = "dummy-secret. With a stop";
export const MODEL = { name: "big", provider: "openai", id: "big" };

const text = (words) => [{ type: "text", text: words }];
export const user = (words) => ({ role: "user", parts: text(words), context: {} });
export const assistant = (words) => ({ role: "assistant", parts: text(words) });

/** A call and its result. */
export const ok = (tool, args, result = "Fine", more = {}) => ({ tool, args, result, outcome: "ok", ...more });
export const bad = (tool, args, result = "It broke", more = {}) =>
  ok(tool, args, result, { outcome: "failed", ...more });
export const sh = (command, result) => ok("exec", { command }, result);
export const exits = (command, code = 1) =>
  bad("exec", { command }, `[Command exited with code ${code}]`, { reason: `exited with code ${code}` });
export const read = (path, result) => ok("read_file", { path }, result);

/** The record of a turn. Each of `rounds` is a call, or several at once. */
export function turn(question, rounds, answer, { start, body, usage, reply, end } = {}) {
  const events = [
    {
      ...{ type: "run.started", at: 0, agentId: "main", model: MODEL, offered: ["exec"], withheld: [] },
      replyTo: { channel: "t", chat: "1" },
      trigger: { kind: "message" },
      principal: { id: "1", trust: "member" },
      settings: { maxTokens: 8192, maxRounds: 50 },
      ...start,
      body: { root: "/", tools: [], prompt: [], history: [], input: user(question), ...body },
    },
  ];
  const replied = (round, message, more) =>
    events.push(
      { type: "model.requested", round, model: MODEL },
      { type: "model.replied", round, finish: "stop", usage, body: { message }, ...more },
    );
  for (const [round, some] of rounds.entries()) {
    const calls = [some].flat().map((call, index) => ({ ...call, id: `c${round}${index}` }));
    const parts = calls.map(({ id, tool, args }) => ({
      type: "tool_call",
      id,
      name: tool,
      arguments: JSON.stringify(args),
    }));
    replied(round, { role: "assistant", parts }, { finish: calls[0].finish ?? "stop" });
    for (const { id: callId, tool, outcome, result, reason, reveals, unstarted } of calls) {
      if (!unstarted) events.push({ type: "tool.started", callId, tool });
      events.push({ type: "tool.finished", callId, tool, outcome, reveals, body: { text: result, reason } });
    }
  }
  if (answer !== undefined) replied(rounds.length, assistant(answer), reply);
  events.push({ type: "run.ended", status: "completed", reason: "answered", ...end });
  return { id: "run-1", start: events[0], events };
}

/** As it is stored with bodies off. */
export function skeleton({ id, events }) {
  const bare = events.map((event) => ({ ...event, body: undefined, shape: shapeOf(event) }));
  return { id, start: bare[0], events: bare };
}

export const findings = (run, more) => findingsOf(run, { recentCosts: [], masker: new Masker([SECRET]), ...more });
export const codes = (run, more) => findings(run, more).map(({ code }) => code);
