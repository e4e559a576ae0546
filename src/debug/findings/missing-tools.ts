import { isToolSearch, mayDoAnything } from "./deeds.ts";
import { after, type Evidence, type Rule } from "./evidence.ts";
import { anyOf, askedIn, FILE_NAME, WANTS_EXPLAINING, wordsIn } from "./wording.ts";

/** Where a verb is an order, and not part of a story. */
const ORDER = "(?:^|[,:;] |\\b(?:please|you|then|and|now|just) )";
const ordered = (words: string): RegExp => new RegExp(`${ORDER}(?:${words})`, "i");

/** How people ask for a built-in tool without naming it. */
const REQUESTS: ReadonlyMap<string, RegExp> = new Map([
  [
    "exec",
    ordered(
      `(run|execute):? (\`|\\./|(ls|df|du|ps|pwd|cat|echo|date|git|npm|pip|python3?|node|make|curl|docker|uname|uptime|whoami)\\b|((the|this|that|an?|my|our) )?(\\w+ )?(commands?|script|tests)\\b|${FILE_NAME})|use (the|your) (shell|terminal)`,
    ),
  ],
  [
    "web_search",
    ordered(
      "(search|check) (on )?(the )?(web|internet|online)|(do|run) a web search|google (it|that|for)\\b|look .{0,60}(online|on the (web|internet))",
    ),
  ],
  ["web_fetch", ordered("(fetch|open|read|visit|download|check|summari[sz]e) .{0,40}https?://")],
  [
    "cron",
    ordered(
      "remind (me|us) .{0,80}\\b(in \\w+ (min|hour|day|week)|at \\d|tomorrow|tonight|every )|(set|schedule) (up )?an? (\\w+ )?(reminder|job)",
    ),
  ],
  [
    "write_file",
    ordered(
      `(save|write|store) .{0,60}\\b(to|in|into|as) (an? (\\w+ )?file|\`?${FILE_NAME})|create (an? |the )?(file|\`?${FILE_NAME})`,
    ),
  ],
  ["read_file", ordered(`(read|open) (the file|\`?([\\w.-]{1,40}/){0,5}${FILE_NAME})`)],
  ["send_file", ordered(`send (me|us) (the file|\`?${FILE_NAME})`)],
]);

const DECLINES = anyOf("don't|do not|never|without|no need|instead of|avoid");

/** A name that is also a word, like `message`, counts only where it is plainly a tool's. */
function names(sentence: string, tool: string): boolean {
  const words: string[] = sentence.toLowerCase().match(/[\w-]+/g) ?? [];
  const at = words.indexOf(tool);
  if (at < 0) return false;
  const used = words.slice(0, at).some((word) => /^(use|using|call|run|try|with|via)$/.test(word));
  return used && (tool.includes("_") || words[at + 1] === "tool" || /^(use|using)$/.test(words[at - 1] ?? ""));
}

/** By its own name, or by its server's and all its words: "create an issue on GitHub". */
function describes(sentence: string, tool: string): boolean {
  const [, server = "", ...own] = tool.split("_");
  if (names(sentence, tool) || names(sentence, own.join("_"))) return true;
  const words = new Set(wordsIn(sentence).map((word) => word.replace(/s$/, "")));
  return wordsIn([server, ...own].join(" ")).every((word) => words.has(word.replace(/s$/, ""))) && own.length > 1;
}

function whyNot({ start, foreign, aside }: Evidence, tool: string): string {
  if (foreign) return "the program that ran it had no such tool. Check that program's tools and prompt.";
  if (start.discovery?.hidden.includes(tool))
    return "it is hidden until a tool search finds it. Tell the agent to search first, or set deferred to false for its MCP server.";
  if (start.offered.includes(tool)) return "it went away after the turn began. Check its MCP server.";
  const reason = start.withheld.find(({ name }) => name === tool)?.reason;
  if (reason === undefined)
    return "there is no tool of that name. Add it, or correct the instructions or the skill that mention it.";
  const remedy = reason.startsWith("guests")
    ? "Make the sender a member, or set up the sandbox."
    : "Change that if the agent should have it.";
  // The reasons are the gateway's own words, but one quotes an error of the sandbox, which can name a path.
  const plain = !start.origin && /^[\w ,.]+$/.test(reason);
  return `${plain ? reason : `it was withheld${aside(reason)}`}. ${remedy}`;
}

function requested(evidence: Evidence): string | undefined {
  const { start, calls, question = "", foreign, name, aside } = evidence;
  // A command, a task or a server's tool may have done the job in its place.
  if (foreign || !evidence.answered || calls.some((call) => call.ok && mayDoAnything(call))) return undefined;
  const { withheld, offered, discovery, body } = start;
  const revealed = [...Object.keys(discovery?.revealed ?? {}), ...calls.flatMap(({ result }) => result?.reveals ?? [])];
  const served = calls.some(({ ok, tool }) => ok && !isToolSearch(tool));
  const hidden = served ? [] : (discovery?.hidden ?? []).filter((tool) => !revealed.includes(tool));
  const note = body?.prompt.find((part) => part.name === "mcp")?.text ?? "";
  const down = [...note.matchAll(/^The MCP server (\S{1,64}) is (down|still connecting)/gm)];
  const known = [...offered, ...(discovery?.hidden ?? [])];
  for (const sentence of askedIn(question)) {
    if (WANTS_EXPLAINING.test(sentence) || DECLINES.test(sentence)) continue;
    const stranger = /\b(?:use|call) (?:the|your) `?([a-z\d]{1,30}_\w{1,40})`? tool\b/i.exec(sentence)?.[1];
    const tool =
      withheld.find(({ name }) => names(sentence, name) || (!served && REQUESTS.get(name)?.test(sentence)))?.name ??
      hidden.find((each) => describes(sentence, each));
    const lead = `The question${aside(sentence)} asks for`;
    if (tool) return `${lead} ${name(tool)}, which was not offered: ${whyNot(evidence, tool)}`;
    const [, server, state] = down.find(([, each = ""]) => wordsIn(sentence).includes(each.toLowerCase())) ?? [];
    if (server && !served)
      return `${lead} an MCP server${aside(server)} that was ${state}, so its tools were not offered. The log says why.`;
    if (stranger && !known.some((each) => each.endsWith(stranger.toLowerCase())))
      return `${lead} a tool that was not offered: ${whyNot(evidence, stranger)}`;
  }
  return undefined;
}

export const toolNotOffered: Rule = (evidence) => {
  const calls = evidence.calls.filter(
    (call) =>
      call.result?.outcome === "unknown_tool" &&
      !after(evidence, call).some(({ ok, tool }) => ok && tool === call.tool),
  );
  const tools = [...new Set(calls.map(({ tool }) => tool))].slice(0, 3);
  const called = tools.map(
    (tool) => `The model called ${evidence.name(tool)}, which was not offered: ${whyNot(evidence, tool)}`,
  );
  const message = called.join(" ") || requested(evidence);
  return message ? { message, calls } : undefined;
};
