import { hasImages, sizeOf, withoutImages } from "../../run/messages.ts";
import { eventsOf, shapeOf } from "../../run/record.ts";
import { counted, formatSize } from "../../text/amounts.ts";
import type { Call, Evidence, Rule } from "./evidence.ts";
import { anyOf, askedIn } from "./wording.ts";

/** About right for English and high for the rest, so the estimate errs towards too few tokens. */
const BYTES_PER_TOKEN = 4;

/** In tokens. A default install's prompt and tools come to less than 3,000. */
const LIMITS = { part: 8000, result: 10_000, unreadResult: 15_000, tools: 20_000, history: 20_000, request: 50_000 };

const TIMES_THE_QUESTION = 20;

/** For these, a long result is the point. */
const NEEDS_IT_ALL = anyOf("summari[sz]e|summary|tl;?dr|translate|proofread|review");

interface Part {
  bytes: number;
  limit: number;
  /** Put off, since only one part is ever named. */
  label(): string;
  remedy: string;
  calls?: Call[];
}

const REMEDIES: ReadonlyMap<string, string> = new Map([
  ["memory", "Prune the memory files."],
  ["skills", "Remove skills that are not used, or shorten their descriptions."],
  ["summary", "/clear starts afresh."],
]);

function promptParts({ start, foreign, name, aside }: Evidence): Part[] {
  return (shapeOf(start)?.prompt ?? []).map((part) => ({
    bytes: part.bytes,
    // Another program's prompt comes in one piece.
    limit: foreign ? LIMITS.history : LIMITS.part,
    label: () => `the prompt's part ${name(part.name)}${aside(part.source)}`,
    remedy: REMEDIES.get(part.name) ?? "Shorten it, or move what is seldom needed into a skill or a file to read.",
  }));
}

/** Without pictures, whose bytes say nothing of their tokens. */
function historyBytes({ run, start }: Evidence, reported: number): number {
  const { historyTurns = 0, historyBytes: stored = 0 } = start.shape ?? {};
  const turns = start.body?.history.length ?? historyTurns;
  const kept = eventsOf(run, "context.compacted").at(-1)?.keptTurns ?? turns;
  if (start.body)
    return start.body.history.slice(turns - kept).reduce((sum, turn) => sum + sizeOf(withoutImages(turn, "")), 0);
  const bytes = turns && Math.round((stored * kept) / turns);
  return bytes > 2 * reported * BYTES_PER_TOKEN ? 0 : bytes;
}

function resultParts({ calls, replies, question, name, aside }: Evidence): Part[] {
  const seen = calls.filter(({ round }) => round < (replies.at(-1)?.round ?? 0));
  const whole = askedIn(question ?? "").some((sentence) => NEEDS_IT_ALL.test(sentence));
  const remedy = "Have the tool return less: a range of the file, a narrower command or a lower limit in its settings.";
  const each = seen.map(
    (call): Part => ({
      bytes: (call.result && shapeOf(call.result)?.bytes) ?? 0,
      limit: whole ? LIMITS.request : question === undefined ? LIMITS.unreadResult : LIMITS.result,
      label: () => `the result of ${name(call.tool)}${aside(call.subject)}`,
      ...{ remedy, calls: [call] },
    }),
  );
  if (each.some(isOver) || each.length < 2) return each;
  const bytes = each.reduce((sum, part) => sum + part.bytes, 0);
  return [{ bytes, limit: LIMITS.request, label: () => `the results of ${seen.length} calls`, remedy, calls: seen }];
}

const isOver = ({ bytes, limit }: Part): boolean => bytes >= limit * BYTES_PER_TOKEN;

function hasPictures({ run, start: { body } }: Evidence): boolean {
  return eventsOf(run, "file.received").length > 0 || Boolean(body && hasImages([...body.history.flat(), body.input]));
}

export const contextBloat: Rule = (evidence) => {
  const { start, replies } = evidence;
  const shape = shapeOf(start);
  if (!shape || replies.length === 0 || start.trigger.kind === "summary") return undefined;
  const reported = replies.at(-1)?.usage?.inputTokens ?? 0;
  const parts: Part[] = [
    ...promptParts(evidence),
    ...resultParts(evidence),
    {
      bytes: historyBytes(evidence, reported),
      limit: LIMITS.history,
      label: () => `the history of ${counted(shape.historyTurns, "turn")}`,
      remedy: "/clear starts afresh, and a lower agents.defaults.summarize_token_percent has it summarised sooner.",
    },
    {
      // Hidden tools are on record and not in the request.
      bytes:
        (shape.toolsBytes * start.offered.length) / (start.offered.length + (start.discovery?.hidden.length ?? 0) || 1),
      limit: LIMITS.tools,
      label: () => `the definitions of ${counted(start.offered.length, "tool")}`,
      remedy: "Switch on tools.mcp.discovery, or list the tools that the agent needs in AGENT.md.",
    },
  ].sort((a, b) => b.bytes - a.bytes);
  const bytes = parts.reduce((sum, part) => sum + part.bytes, shape.inputBytes);
  const estimate = Math.round(bytes / BYTES_PER_TOKEN);
  // Some servers report no usage, or only what was left once they had cut the request to fit.
  const trusted = reported > estimate / 2 && !hasPictures(evidence);
  const tokens = trusted ? reported : estimate;
  const part = parts.find(isOver) ?? (tokens >= LIMITS.request ? parts[0] : undefined);
  if (!part || tokens * BYTES_PER_TOKEN < TIMES_THE_QUESTION * shape.inputBytes) return undefined;
  const lead = `The last request had ${trusted ? "" : "about "}${counted(tokens, "input token")} for a question of ${formatSize(shape.inputBytes)}.`;
  if (!isOver(part) && tokens > 4 * estimate) {
    const remedy = evidence.foreign ? "The imported file lacks the rest." : "Look at the raw request for the rest.";
    return { message: `${lead} The text on record, ${formatSize(bytes)}, accounts for few of them. ${remedy}` };
  }
  const share = `${formatSize(Math.round(part.bytes))}, or ${Math.round((100 * part.bytes) / bytes)}% of its text`;
  return { message: `${lead} ${share}, came from ${part.label()}. ${part.remedy}`, calls: part.calls };
};
