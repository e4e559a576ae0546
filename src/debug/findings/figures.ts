import { hasImages, textOf } from "../../run/messages.ts";
import { eventsOf } from "../../run/record.ts";
import { isWeb, mayDoAnything } from "./deeds.ts";
import type { Evidence, Rule } from "./evidence.ts";
import { type Figure, figuresIn, holds, numbersIn } from "./numbers.ts";
import { anyOf, askedIn, FILE_NAME, saidIn, WANTS_EXPLAINING } from "./wording.ts";

const MAX_NAMED = 3;

const ORDERS_IT = anyOf("calculate|compute|multiply|divide|subtract|add (\\w+ )?up|square root");

/** A slash or a dash counts only between spaces, as dates and ranges have them too. */
const ARITHMETIC =
  /\d ?[+*×÷^] ?\(?\d|\d (?:[-/x]|plus|minus|times|divided by|multiplied by) \(?\$?\d|\d ?(?:%|percent) (?:of|off|on|tip)\b/i;

const AGGREGATES = anyOf(
  "totals?|altogether|sum(?! (it |this |that )?up)|average|mean of|median|percent(age)?|ratio|growth|margin|variance|standard deviation",
);
const COUNTS = anyOf("how (many|much)|count");
const IS_REQUEST =
  /\?|^\W{0,3}(?:and )?(?:what|how|give|tell|show|find|get|work out|sum|total|average|count|please|read|i need)\b/i;

/** Without one of these, "the average lifespan of a cat" is recalled, not worked out. */
const OWN_DATA = anyOf(
  FILE_NAME,
  "our|we|these|those|spreadsheet|column|rows|Q[1-4]|revenue|sales|expenses|invoices|orders",
  "my (\\w+ )?(total|spending|costs?|bills?|budget|balance|hours|scores?|grades?)|did i (spend|pay|earn)",
  "the (total|sum|average|median|percentage)(?=\\W*$)",
);

function asksForFigure({ calls }: Evidence, asked: readonly string[]): boolean {
  const whole = asked.join(" ");
  if (WANTS_EXPLAINING.test(whole)) return false;
  const operands = figuresIn(whole, 0).length >= 2;
  const read = calls.some(({ tool }) => !isWeb(tool));
  return asked.some((sentence) => {
    if (ORDERS_IT.test(sentence) && (operands || read || OWN_DATA.test(whole) || /\d/.test(sentence))) return true;
    if (ARITHMETIC.test(sentence) && (IS_REQUEST.test(sentence) || !/[a-z]{3}/i.test(sentence))) return true;
    if (!IS_REQUEST.test(sentence)) return false;
    if (AGGREGATES.test(sentence)) return operands || read || OWN_DATA.test(whole);
    return COUNTS.test(sentence) && (read || (operands && /[$€£%]/.test(whole)));
  });
}

/** All else that the model could have copied a figure from. */
function backdrop({ start: { body } }: Evidence): string[] {
  if (!body) return [];
  const files = body.prompt.filter(({ name, source }) => source || name === "summary").map(({ text }) => text);
  return [...files, ...body.history.flat().map(textOf), String(body.input.context.replying_to ?? "")];
}

export const uncomputedFigure: Rule = (evidence) => {
  const { run, start, question, answer, widgets, calls, name, aside } = evidence;
  if (!question || !answer || !asksForFigure(evidence, askedIn(question))) return undefined;
  // A figure may stand in a picture.
  const sent = eventsOf(run, "file.received").map(({ body }) => body?.parts ?? []);
  if (hasImages([...(start.body?.history.flat() ?? []), { role: "user", parts: sent.flat(), context: {} }]))
    return undefined;

  const notIn = (figures: Figure[], texts: readonly string[], scaled = false): Figure[] => {
    const numbers = figures.length > 0 ? texts.flatMap(numbersIn) : [];
    return figures.filter((figure) => !holds(numbers, figure, scaled));
  };
  const stated = notIn(figuresIn([...saidIn(answer), widgets].join("\n")), [question]);
  const done = calls.filter(({ ok }) => ok);
  const results = (some: typeof calls): string[] => some.map(({ result }) => result?.body?.text ?? "");
  const computing = done.filter(mayDoAnything);
  const labelled = results(done).flatMap((text) =>
    text.split("\n").filter((line) => line.length < 200 && /total|sum\b|average|count\b/i.test(line)),
  );
  // Once one figure has come from a computation, or from a line that says "total", the others are the talk around it.
  if (notIn(notIn(stated, results(computing), true), labelled).length < stated.length) return undefined;
  const unbacked = notIn(notIn(stated, results(done)), backdrop(evidence));
  if (unbacked.length === 0) return undefined;

  const figures = aside(...[...new Set(unbacked.map(({ text }) => text))].slice(-MAX_NAMED));
  const tool = (computing.at(-1) ?? done.at(-1))?.tool;
  const origin = !tool
    ? "no call computed it"
    : computing.length > 0
      ? `${name(tool)} returned no such figure`
      : `${name(tool)} only read data, and no call computed it`;
  const remedy = start.offered.includes("exec")
    ? "tell the agent to do arithmetic with exec"
    : "give the agent a tool that computes, such as exec";
  return {
    message: `The question asks for a computed figure, and the answer gives one${figures}, but ${origin}. Check it, and ${remedy}.`,
    calls: computing.length > 0 ? computing : done,
  };
};
