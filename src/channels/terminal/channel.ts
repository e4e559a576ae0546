import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Address } from "../../run/principal.ts";
import type { Channel, Content, Post } from "../channel.ts";
import type { Link } from "../link.ts";
import { terminalLines } from "./render.ts";

const TERMINAL = "cli";

/** A chat on standard output. What is printed stays, so an edit prints the lines that changed. */
export class TerminalChannel implements Channel {
  readonly name = TERMINAL;
  readonly type = TERMINAL;
  readonly maxLength = Number.POSITIVE_INFINITY;
  readonly pace = { overall: 0, perChat: (): number => 0 };
  readonly #printed = new Map<string, string[]>();
  #link?: Link;

  constructor(
    private readonly chat: string,
    private readonly write: (text: string) => void,
    private readonly colour: boolean,
  ) {}

  async listen(link: Link, signal: AbortSignal): Promise<void> {
    this.#link = link;
    link.report({ state: "up" });
    await once(signal, "abort");
  }

  /** Hands in what the person typed. */
  async hear(id: string, text: string): Promise<void> {
    if (!this.#link) throw new Error("The terminal is not connected to a gateway.");
    await this.#link.receive({
      bot: TERMINAL,
      id,
      from: { channel: TERMINAL, chat: this.chat },
      chatKind: "direct",
      sender: { id: "operator", name: "operator" },
      text,
    });
  }

  async send(_to: Address, { text, kind }: Post): Promise<string> {
    const id = randomUUID();
    const lines = terminalLines(text, this.colour);
    if (kind === "notice") this.#printed.set(id, lines);
    const lead = kind === "notice" ? "" : text[0]?.codeBlock === undefined ? "🦞 " : "🦞\n";
    this.write(`${lead}${lines.join("\n")}\n`);
    return id;
  }

  async edit(_to: Address, id: string, { text }: Content): Promise<void> {
    const before = this.#printed.get(id);
    // A message from before a restart is not on this screen.
    if (!before) return;
    const lines = terminalLines(text, this.colour);
    this.#printed.set(id, lines);
    this.write(lines.map((line, index) => (line === before[index] ? "" : `${line}\n`)).join(""));
  }
}
