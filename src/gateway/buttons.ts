import type { Button } from "../channels/channel.ts";

/** A button names the one run or call that it is for, so an old one can never act on a later one. */
export interface Action {
  verb: "stop" | "approve" | "deny";
  target: string;
}

export function stopButton(run: string): Button {
  return { label: "Stop", data: `stop:${run}` };
}

export function approvalButtons(callId: string): Button[] {
  return [
    { label: "Approve", data: `approve:${callId}`, style: "primary" },
    { label: "Deny", data: `deny:${callId}`, style: "danger" },
  ];
}

export function actionOf(data: string): Action | undefined {
  const [, verb, target] = /^(stop|approve|deny):([\w-]{1,56})$/.exec(data) ?? [];
  return target ? { verb: verb as Action["verb"], target } : undefined;
}
