import { calls, says, wordsOf } from "./model.ts";

export const systemOf = ({ messages }) => messages[0].content;
export const isSummary = (body) => systemOf(body).startsWith("You keep the notes");
export const isTask = (body) => systemOf(body).includes("Another agent has given you the task");
export const toolsOf = ({ tools = [] }) => tools.map((tool) => tool.function.name);
export const questionsOf = ({ messages }) => messages.filter(({ role }) => role === "user").map(wordsOf);

/** The bodies of the requests so far that pass `check`. */
export const asked = (model, check = () => true) => model.requests.map(({ body }) => body).filter(check);

/** What a person writes, or a task says, to have `obedient` make a call. */
export const order = (name, args) => `Call ${name} ${JSON.stringify(args)}`;

/** A model that makes the call that it is told to, and then reports the result. Anything else it repeats. */
export function obedient({ messages }) {
  const last = messages.at(-1);
  if (last.role === "tool") return says(`Got: ${last.content}`);
  const [, name, args] = /^Call (\w+) (.*)$/s.exec(wordsOf(last)) ?? [];
  return name ? calls(name, args) : says(`Re: ${wordsOf(last)}`);
}
