import type { Config } from "../config/schema.ts";
import type { ApprovalSettings } from "../run/events.ts";
import type { Principal } from "../run/principal.ts";
import type { Reach, Tool } from "../run/tool.ts";
import type { PastTurn } from "../store/history.ts";

type Because = ApprovalSettings["because"];

const GUARDED: Readonly<Record<Because, readonly Reach[]>> = {
  // A guest reads only a folder of their own.
  guest: ["write_files", "network", "sandbox", "host", "service", "other_chats"],
  // A guest's words could steer a member's tools, and what those read would be told to a chat with the guest in it.
  guest_in_history: ["read_files", "write_files", "network", "sandbox", "host", "service", "other_chats"],
  policy: ["write_files", "sandbox", "host", "service", "other_chats"],
};

function whyGuarded(
  policy: Config["tools"]["approval"],
  { id, trust }: Principal,
  past: readonly PastTurn[],
): Because | undefined {
  if (policy === "nobody") return undefined;
  if (trust === "guest") return "guest";
  if (past.some((turn) => turn.trust === "guest" && turn.sender !== id)) return "guest_in_history";
  return policy === "everyone" ? "policy" : undefined;
}

/** Which of a run's tools wait for a member, and why. A run is trusted no further than anyone whose words it reads. */
export function guardedTools(
  policy: Config["tools"]["approval"],
  principal: Principal,
  past: readonly PastTurn[],
  tools: readonly Tool[],
): Pick<ApprovalSettings, "tools" | "because"> | undefined {
  const because = whyGuarded(policy, principal, past);
  return (
    because && { because, tools: tools.filter(({ reach }) => GUARDED[because].includes(reach)).map(({ name }) => name) }
  );
}
