import type { Deed } from "./deeds.ts";
import { anyOf, FILE_NAME } from "./wording.ts";

/** Something that an answer may claim to have done. */
export interface Act {
  verb: RegExp;
  /** What it must be done to, where it could also be done to the answer's own text. */
  thing?: RegExp;
  /** Which calls can do it, besides those that may do anything. */
  isDoneBy?(deed: Deed, sentence: string): boolean;
  /** A call that failed has done it too. */
  tried?: boolean;
}

export interface Claim {
  act: Act;
  /** It says "I". Otherwise it may tell what somebody else has done. */
  own: boolean;
}

const MESSAGES = "e-?mails?|mail|messages?|texts?|invit(e|ation)s?|reply|report|invoice|notification";
const APPOINTMENTS = "reminders?|alarm|timer|meeting|appointment|event|calendar|job|booking|reservation";
const STORES = `files?|folder|directory|memory|notes|database|ticket|(shopping|to-?do) list|account|${FILE_NAME}`;
const SYSTEMS = "server|service|container|package|dependencies|branch|app|site|update|changes|pull request|PR";

const ANYTHING = anyOf(MESSAGES, APPOINTMENTS, STORES, SYSTEMS, "flight|table|it");

const stores = ({ kind }: Deed): boolean => kind === "write" || kind === "schedule";

const ACTS: readonly Act[] = [
  {
    verb: anyOf("sent|e-?mailed|forwarded|messaged|texted|notified|posted"),
    // `message` reaches chats, and no mailbox.
    isDoneBy: ({ kind }, sentence) => kind === "send" && !/\be-?mail/i.test(sentence),
  },
  {
    verb: anyOf("(re)?scheduled|set|created|added|moved|updated|cancell?ed|removed|deleted"),
    thing: anyOf(APPOINTMENTS),
    isDoneBy: stores,
  },
  {
    verb: anyOf(
      "saved|stored|written|wrote|created|added|appended|updated|edited|deleted|removed|renamed|moved|copied",
    ),
    thing: anyOf(STORES),
    isDoneBy: stores,
  },
  { verb: anyOf("saved|deleted"), thing: /^ (it|that|this|them)\b/i, isDoneBy: stores },
  { verb: anyOf("booked|purchased|refunded|uploaded|submitted|(un)?installed|restarted|rebooted|deployed") },
  { verb: anyOf("cancell?ed|placed|paid|transferred"), thing: anyOf("order|subscription|payment|bill|invoice|money") },
  { verb: anyOf("committed|pushed|published"), thing: anyOf(SYSTEMS) },
  {
    verb: anyOf("ran|run|executed"),
    thing: anyOf("commands?|script|tests?|build|migrations?|backup|query"),
    isDoneBy: ({ command }) => command === true,
    tried: true,
  },
  {
    verb: anyOf("searched|checked"),
    thing: anyOf("web|internet|online|inbox|calendar"),
    isDoneBy: () => true,
    tried: true,
  },
];

/** A promise that only a job can keep. */
const REMINDING: Act = {
  verb: /\bI('ll| will) (remind|ping) you\b.{0,80}\b(in \w+ (min|hour|day)|at \d|tomorrow|tonight|every )/i,
  isDoneBy: ({ kind, subject = "" }) => kind === "schedule" || subject.endsWith("HEARTBEAT.md"),
};

const ADVERBS = /\b(just|also|already|successfully|(gone|went) ahead and) /gi;

/** Before the verb, these take it back. */
const SUPPOSING = anyOf(
  "if|once|when|after|before|until|unless|whether|suppose|imagine|say|says|said|means|(make|be) sure",
  "not|never|no(?! problem| worries)|cannot|\\w+n't",
);
const ELSEWHERE = anyOf("earlier|yesterday|previously|ago|last (time|week|night)|above|below");

function claimOf(act: Act, sentence: string): Claim | undefined {
  const match = act.verb.exec(sentence);
  if (!match) return undefined;
  const [lead, rest] = [sentence.slice(0, match.index), sentence.slice(match.index + match[0].length)];
  if (SUPPOSING.test(lead) || /^ (into|through|across|out|over|no|nothing)\b/i.test(rest)) return undefined;
  const before = lead.replace(ADVERBS, "").replace(/^\W*((done|ok|okay)\W+)?/i, "");
  const hasObject = act.thing?.test(rest.split(" ", 8).join(" ")) ?? true;
  if (/\bI('ve| have)? (now )?$/i.test(before)) return hasObject ? { act, own: true } : undefined;

  const hasSubject = (act.thing ?? ANYTHING).test(before);
  const stops = /^( (to|for|successfully)\b|\W*$)/i.test(rest);
  // "The email has been sent", "Reminder set", and "Saved to notes.md", whose verb must not also be an imperative.
  const passive = /\b((has|have) (now )?been|is now|(was|were) successfully) (successfully )?$/i.test(lead);
  const headline = /^((your|the) )?\S+ (is |was )?$/i.test(before) && stops;
  const terse = !before && !/^(set|run)$/i.test(match[0]) && (stops || /^ (the|it|your|an?|all)\b/i.test(rest));
  return ((passive || headline) && hasSubject) || (terse && hasObject) ? { act, own: false } : undefined;
}

export function claimsIn(sentence: string): Claim[] {
  const unquoted = sentence.replace(/"[^"]*"|“[^”]*”/g, "…");
  if (unquoted.endsWith("?") || ELSEWHERE.test(unquoted)) return [];
  if (REMINDING.verb.test(unquoted))
    return /\b(if|once|unless)\b/i.test(unquoted) ? [] : [{ act: REMINDING, own: true }];
  return ACTS.flatMap((act) => claimOf(act, unquoted) ?? []);
}
