import type { ToolContext } from "../../run/tool.ts";
import { clip } from "../../text/clip.ts";
import type { Masker } from "../../text/mask.ts";
import { Refusal } from "../define.ts";
import { takingTurns } from "../in-turn.ts";
import { type Command, startShell } from "../shell.ts";
import { Session } from "./session.ts";
import { StreamMask } from "./stream-mask.ts";

const MAX_PER_OWNER = 8;
const MAX_IN_ALL = 64;

/** In a group, members and guests share a conversation but not what their commands see. */
const ownerOf = ({ conversation, principal }: ToolContext): string => `${principal.trust} ${conversation}`;

/** The background commands of one gateway. */
export class Sessions {
  /** Oldest first. */
  readonly #owners = new Map<Session, { owner: string; root: string }>();
  /** Starts take turns, so that two cannot both take the last place. */
  readonly #inTurn = takingTurns();
  #closed = false;

  constructor(private readonly masker: Masker) {}

  start(command: Command, context: ToolContext): Promise<Session> {
    return this.#inTurn(async () => {
      if (this.#closed) throw new Error("The gateway is shutting down.");
      this.#makeRoom(this.list(context), MAX_PER_OWNER, "in this conversation. Kill one first");
      this.#makeRoom([...this.#owners.keys()], MAX_IN_ALL, "in this gateway. Try again later");
      const { redact, signal } = context;
      const shell = await startShell(command, signal);
      const session = new Session(clip(redact(command.script), 200), shell, () => new StreamMask(this.masker));
      this.#owners.set(session, { owner: ownerOf(context), root: context.root });
      return session;
    });
  }

  list(context: ToolContext): Session[] {
    return [...this.#owners].flatMap(([session, { owner }]) => (owner === ownerOf(context) ? [session] : []));
  }

  find(id: string, context: ToolContext): Session {
    const session = this.list(context).find((each) => each.id === id);
    if (session) return session;
    throw new Error(
      `There is no session ${id} in this conversation.\nA restart of the gateway ends all background commands, and the oldest finished ones are forgotten. The list action shows the rest.`,
    );
  }

  /** Ends those of the runs that work in this folder, or else all. */
  async end(folder?: string): Promise<void> {
    await this.#inTurn(async () => {});
    const meant = [...this.#owners].filter(([, { root }]) => root === (folder ?? root));
    await Promise.all(meant.map(([session]) => session.kill()));
  }

  close(): Promise<void> {
    this.#closed = true;
    return this.end();
  }

  #makeRoom(sessions: readonly Session[], most: number, where: string): void {
    if (sessions.length < most) return;
    const finished = sessions.find(({ running }) => !running);
    if (!finished) throw new Refusal(`${most} background commands are already running ${where}.`);
    this.#owners.delete(finished);
  }
}
