import { hash, randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import { TerminalChannel } from "../channels/terminal/channel.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { View } from "../gateway/recorder.ts";
import type { Model } from "../run/model.ts";
import { awaitsApproval, fold, type RunState } from "../run/state.ts";
import { signalled, withGateway } from "./assemble.ts";
import type { Setup } from "./setup.ts";

const STILL_WAITING = "The call above still waits for /approve or /deny, and messages wait behind it.\n";

export interface TerminalChat {
  gateway: Gateway;
  /** Resolves once the answer, or a request for approval, is printed, with whether all went well. */
  ask(text: string): Promise<boolean>;
  /** Asks each line of standard input, until `exit`, `quit`, Ctrl+C at the prompt or the end of input. */
  converse(): Promise<void>;
}

/** The terminal as one more channel of a gateway, shared by `agent` and `demo`. */
export async function withTerminalChat(
  setup: Setup,
  model: Model,
  { session, interactive }: { session: string; interactive: boolean },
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
  const events = new EventEmitter();
  /** The person's newest turn, and every run that is open: tasks and summaries too. */
  let latest: RunState | undefined;
  const open = new Map<string, RunState>();
  const watching: View = (run, past) => {
    function note(state: RunState): void {
      if (state.start.trigger.kind === "message") latest = state;
      if (state.end) open.delete(run);
      else open.set(run, state);
    }
    if (past.length > 0) note(fold(past));
    return {
      saw(_event, state) {
        note(state);
        events.emit("event");
      },
    };
  };
  const awaited = (): string | undefined => [...open.values()].find(awaitsApproval)?.openCalls[0]?.id;
  const turnIsOpen = (): boolean => latest !== undefined && !latest.end;

  const attachment = { channel, allowFrom: ["operator"], chat, unattended: !interactive };
  await withGateway(
    setup,
    { model, channels: [attachment], remote: false, seat, views: [watching] },
    async (gateway, bus) => {
      const leave = new AbortController();
      let asking = false;
      // Ctrl+C stops the turn if there is one, and otherwise leaves.
      const interrupt = (): void => {
        if (asking || open.size > 0) channel.hear(randomUUID(), "/stop").catch(() => leave.abort());
        else leave.abort();
      };

      /** `all` waits for background work too. A run that is open and idle waits for the clock, or for the person. */
      async function untilOurTurn(all: boolean, id?: string): Promise<void> {
        const begun = (): boolean => latest?.start.trigger.messageId === id;
        const next = (): Promise<unknown> => once(events, "event");
        // A command starts no run, so only the bus can tell that nothing will come of a line.
        for (let idle = false; !idle && (all || !begun()); )
          idle = await Promise.race([bus.idle().then(() => true), next().then(() => false)]);
        while ((all ? open.size > 0 : turnIsOpen()) && !awaited()) {
          await next();
          if (all) await bus.idle();
        }
        await gateway.delivered();
      }

      async function ask(text: string): Promise<boolean> {
        const id = randomUUID();
        const before = awaited();
        asking = true;
        await channel.hear(id, text);
        await untilOurTurn(!stdin.isTTY || !interactive, id);
        asking = false;
        if (before && awaited() === before) stdout.write(STILL_WAITING);
        return latest?.start.trigger.messageId !== id || (latest.end?.status ?? "completed") === "completed";
      }

      /** A request that nobody is there to answer would hold up the session's next use. */
      async function leaveNoRequest(): Promise<void> {
        await untilOurTurn(true);
        if (awaited()) await ask("/stop");
      }

      async function converse(): Promise<void> {
        const lines = createInterface({
          input: stdin,
          output: stdin.isTTY ? stdout : undefined,
          prompt: "\nYou: ",
          signal: leave.signal,
        });
        let reading = true;
        lines.on("SIGINT", interrupt).on("close", () => {
          reading = false;
        });
        lines.prompt();
        for await (const line of lines) {
          if (/^(exit|quit)$/i.test(line.trim())) break;
          if (line.trim()) await ask(line);
          if (reading) lines.prompt();
        }
        lines.close();
      }

      process.on("SIGINT", interrupt);
      const terminated = signalled("SIGTERM", "SIGHUP");
      await gateway.start();
      const used = leaveNoRequest().then(() => use({ gateway, ask, converse }));
      await Promise.race([used.then(leaveNoRequest), terminated]);
    },
  );
}
