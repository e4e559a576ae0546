import { newCallId } from "../../run/ids.ts";
import { type AssistantMessage, type JsonObject, textOf, textParts } from "../../run/messages.ts";
import type { ModelRequest } from "../../run/model.ts";

const STEPS = ["Ask for a number", "Work out its table", "Show the result"];

const call = (name: string, args: JsonObject): AssistantMessage["parts"][number] => ({
  ...{ type: "tool_call", id: newCallId(), name },
  arguments: JSON.stringify(args),
});

const plan = (done: number): AssistantMessage["parts"][number] =>
  call("todo_write", {
    todos: STEPS.map((content, index) => ({
      content,
      status: index < done ? "completed" : index === done ? "in_progress" : "pending",
    })),
  });

const slider = (number: number): string =>
  `<input type="range" max="100" value="7" aria-label="Factor" oninput="show(this.value)"><h2 id="sum"></h2>
<script>const show = (n) => { sum.textContent = n + " × ${number} = " + n * ${number} }; show(7)</script>`;

/** A short task that goes through Agent mode's own tools. Undefined unless it was asked for, and they are offered. */
export function tour({ messages, tools }: ModelRequest): AssistantMessage["parts"] | undefined {
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
  if (!turn[0] || !/^show me what agent mode can do/i.test(textOf(turn[0]))) return undefined;
  const results = turn.filter((message) => message.role === "tool");
  if (!tools.some(({ name }) => name === "ask_user") || results.some(({ outcome }) => outcome !== "ok"))
    return textParts("That takes Agent mode, with Files, To-dos, Questions and Widgets switched on.");
  const number = Number(results[1] && textOf(results[1]));
  const rows = Array.from({ length: 10 }, (_, index) => [index + 1, (index + 1) * number]);
  const round = turn.filter(({ role }) => role === "assistant").length;
  if (round === 0)
    return [plan(0), call("ask_user", { question: "Which times table shall I make?", options: ["7", "12", "19"] })];
  if (!Number.isSafeInteger(number)) return textParts("I need a whole number for that.");
  if (round === 1) {
    const content = `factor,product\n${rows.join("\n")}\n`;
    return [plan(1), call("write_file", { path: `table-of-${number}.csv`, content, overwrite: true })];
  }
  if (round > 2) return textParts(`The table of ${number} is ready. I am a few fixed rules, but the tools were real.`);
  const metrics = [
    { label: "Rows", value: rows.length },
    { label: "Sum of the products", value: rows.reduce((sum, [, product = 0]) => sum + product, 0) },
  ];
  return [
    call("show_widget", { kind: "metrics", metrics }),
    call("show_visual", { title: "Try any factor", html: slider(number) }),
    plan(3),
    call("show_actions", { actions: [{ label: "List the files" }] }),
  ];
}
