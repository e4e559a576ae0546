import { hash, randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { TerminalChannel } from "../channels/terminal/channel.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { View } from "../gateway/recorder.ts";
import type { Model } from "../run/model.ts";
import { signalled, withGateway } from "./assemble.ts";
import type { Setup } from "./setup.ts";

export interface TerminalChat {
  gateway: Gateway;
  /** Resolves once the answer is printed, with whether the turn completed. */
  ask(text: string): Promise<boolean>;
  /** Asks each line of standard input, until `exit`, `quit`, Ctrl+C at the prompt or the end of input. */
  converse(): Promise<void>;
}

/** The terminal as one more channel of a gateway, shared by `agent` and `demo`. */
export async function withTerminalChat(
  setup: Setup,
  model: Model,
  session: string,
  use: (chat: TerminalChat) => Promise<void>,
): Promise<void> {
  const { stdin, stdout } = process;
  // Conversation keys ignore case, so the seat must too.
  const chat = session === "cli:default" ? "direct" : session.toLowerCase();
  const channel = new TerminalChannel(chat, (text) => stdout.write(text), stdout.isTTY && stdout.hasColors());
  const seat = {
    name: `terminal-${hash("sha256", chat).slice(0, 16)}`,
    whenTaken: `The session "${session}" is in use by another picoclaw agent. Choose another with --session.`,
  };
  let asked: { id: string; ended(completed: boolean): void } | undefined;
  const endings: View =
    () =>
    (_event, { start, end }) => {
      if (end && start.trigger.messageId === asked?.id) asked.ended(end.status === "completed");
    };

  const plan = { model, channels: [{ channel, allowFrom: ["operator"], chat }], remote: false, seat, views: [endings] };
  await withGateway(setup, plan, async (gateway) => {
    const leave = new AbortController();
    // Ctrl+C stops the turn if there is one, and otherwise leaves.
    const interrupt = (): void => {
      if (asked) gateway.cancel(channel.place).catch(() => leave.abort());
      else leave.abort();
    };

    async function ask(text: string): Promise<boolean> {
      const id = randomUUID();
      const ended = new Promise<boolean>((resolve) => {
        asked = { id, ended: resolve };
      });
      await channel.hear(id, text);
      const completed = await ended;
      asked = undefined;
      await gateway.delivered();
      return completed;
    }

    async function converse(): Promise<void> {
      const lines = createInterface({
        input: stdin,
        output: stdin.isTTY ? stdout : undefined,
        prompt: "\nYou: ",
        signal: leave.signal,
      });
      let open = true;
      lines.on("SIGINT", interrupt).on("close", () => {
        open = false;
      });
      lines.prompt();
      for await (const line of lines) {
        if (/^(exit|quit)$/i.test(line.trim())) break;
        if (line.trim()) await ask(line);
        if (open) lines.prompt();
      }
      lines.close();
    }

    process.on("SIGINT", interrupt);
    const terminated = signalled("SIGTERM", "SIGHUP");
    await gateway.start();
    await Promise.race([use({ gateway, ask, converse }), terminated]);
  });
}
