import { callsOf } from "../../run/messages.ts";
import { type Claim, claimsIn } from "./acts.ts";
import { type Deed, deedOf, mayDoAnything } from "./deeds.ts";
import type { Evidence, Rule } from "./evidence.ts";
import { anyOf, askedIn, FILE_NAME, saidIn } from "./wording.ts";

/** What follows is a text that the person asked for, and its "I" is theirs. */
const PRESENTS =
  /^(dear |subject:|(hi|hello) .{1,30},$)|\b(draft|example|template|version|translation|could (say|write)|reply|message|e-?mail)\b.{0,60}:$/i;

const COMPOSES = anyOf(
  "translate|rephrase|reword|rewrite|proofread|typos?|grammar|spelling|draft|compose|pretend|role-?play|story|poem|sentences?|how (do|would) (i|you) say|write (me )?an?",
);
const ACTS_TOO = anyOf("(and|then) (send|save|post|e-?mail|run)", "to a file", FILE_NAME);

/** In the answer to these, what "has been done" was done by somebody else. */
const NEEDS_RETELLING = anyOf("summari[sz]e|summary|explain|describe|tell me (about|what|how)|changelog|release notes");

/** The person asks how things stand, or thanks, and does not ask for anything new. */
const LOOKS_BACK = /^\W{0,3}(did|have|has|had|was|were|is|are|what|when|where|which|who|why|how|thanks|thank you)\b/i;

const doing =
  ({ act }: Claim, sentence: string) =>
  (deed: Deed): boolean =>
    mayDoAnything(deed) || Boolean(act.isDoneBy?.(deed, sentence));

function doneBefore({ start }: Evidence, does: (deed: Deed) => boolean): boolean {
  // A summary has no calls, and a guest's history has none of a member's.
  if (start.abridged || (start.principal.trust === "guest" && !start.origin && start.body?.history.length)) return true;
  const messages = start.body?.history.flat() ?? [];
  const done = new Set(messages.flatMap((each) => (each.role === "tool" && each.outcome === "ok" ? each.callId : [])));
  return messages.some(
    (each) =>
      each.role === "assistant" && callsOf(each).some((call) => done.has(call.id) && does(deedOf(call.name, call))),
  );
}

function isBacked(evidence: Evidence, claim: Claim, sentence: string, looksBack: boolean): boolean {
  const { act, own } = claim;
  const does = doing(claim, sentence);
  const backs = evidence.calls.some((call) => {
    const { ok, result } = call;
    if (does(call)) return ok || (act.tried && result?.outcome === "failed");
    // After a look, "the order has been cancelled" tells what was seen.
    return ok && !own && act.verb.test(result?.body?.text ?? "");
  });
  return backs || ((looksBack || /\balready\b/i.test(sentence)) && doneBefore(evidence, does));
}

export const unbackedClaim: Rule = (evidence) => {
  const { question, answer, calls, name, aside } = evidence;
  if (question === undefined || !answer) return undefined;
  const asked = askedIn(question);
  const asks = (pattern: RegExp): boolean => asked.some((sentence) => pattern.test(sentence));
  if (asks(COMPOSES) && !asks(ACTS_TOO)) return undefined;
  const looksBack = asks(LOOKS_BACK) && asked.every((sentence) => LOOKS_BACK.test(sentence) || !sentence.includes(" "));
  const retells = looksBack || asks(NEEDS_RETELLING);
  for (const sentence of saidIn(answer)) {
    // A verb may be read in several ways, and one reading that a call bears out is enough.
    const claims = claimsIn(sentence).filter(({ own }) => own || !retells);
    const [claim] = claims;
    if (claim && !claims.some((each) => isBacked(evidence, each, sentence, looksBack))) {
      const attempts = calls.filter(doing(claim, sentence));
      const last = attempts.at(-1);
      const none = calls.length > 0 ? "none of its calls does that" : "it made no call";
      return {
        message: `The answer says that something was done${aside(sentence)}, but ${last ? `the call of ${name(last.tool)} did not succeed` : none}. Check whether it happened. Give the agent a tool for it, or tell it to claim only what a result shows.`,
        calls: attempts,
      };
    }
    if (PRESENTS.test(sentence)) break;
  }
  return undefined;
};
