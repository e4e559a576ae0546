import { hash } from "node:crypto";
import type { Inbound } from "../channels/link.ts";

/** PicoClaw's session key, so that a conversation has the same name in both programs. Each topic is its own. */
export function conversationKey(agentId: string, { from, chatKind }: Pick<Inbound, "from" | "chatKind">): string {
  const chat = `${chatKind}:${from.chat}${from.thread ? `/${from.thread}` : ""}`;
  const signature = `v=1|agent=${agentId}|channel=${from.channel}|account=default|chat=${chat}`;
  return `sk_v1_${hash("sha256", signature.toLowerCase())}`;
}
