import { expect, test } from "vitest";
import { bad, codes, ok, read, turn } from "./records.ts";

const plan = (step) => ok("todo_write", { todos: [{ content: `Step ${step}`, status: "pending" }] });
const total = (value) => ok("show_widget", { kind: "metrics", metrics: [{ label: "Total", value }] });
const nothing = ok("memory_search", { query: "wifi" }, "No results for: wifi");
const sales = read("sales.csv", "North,1200\nSouth,3400");

test.for([
  ["unbacked_claim", "Tell Bob", [], "I have sent the email to Bob."],
  ["empty_result", "What is the wifi password?", [nothing], "It is on the router."],
  ["tool_loop", "Read it", [read("a.txt"), read("a.txt"), read("a.txt")], "Done."],
  ["uncomputed_figure", "What is the total of sales.csv?", [sales], "The total is 4,700."],
])("keeping a plan and offering buttons do not hide %s", ([code, question, calls, answer]) => {
  const around = [plan(0), ...calls.flatMap((call, index) => [call, plan(index + 1)]), ok("show_actions", {})];
  expect(codes(turn(question, calls, answer))).toEqual([code]);
  expect(codes(turn(question, around, answer))).toEqual([code]);
});

test("a figure in a widget is one that the answer gives", () => {
  const question = "What is the total of sales.csv?";
  expect(codes(turn(question, [sales, total("4,700")], "See above."))).toEqual(["uncomputed_figure"]);
  const summed = ok("plugin_csv_totals", { path: "sales.csv" }, "4600");
  expect(codes(turn(question, [summed, total("4,600")], "See above."))).toEqual([]);
});

test("a widget has failed only if none was shown after it", () => {
  expect(codes(turn("Show it", [bad("show_widget", {})], "There."))).toEqual(["tool_failed"]);
  expect(codes(turn("Show it", [bad("show_widget", {}), total("some")], "There."))).toEqual([]);
});
