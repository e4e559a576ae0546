import type { JsonObject } from "../../run/messages.ts";
import { pressKeys } from "./keys.ts";
import type { Session } from "./session.ts";

/** What can be asked of one background command. It is plain data, since the command may run in another process. */
export type Order = { action: "poll" | "read" | "kill" } | { action: "write" | "send-keys"; text: string };

export async function carryOut(session: Session, order: Order): Promise<JsonObject> {
  if (order.action === "read") return session.read();
  if (order.action === "kill") await session.kill();
  if (order.action === "write") session.write(order.text);
  if (order.action === "send-keys") await pressKeys(session, order.text);
  return session.state;
}
