import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { visiblePart } from "../agent/context.ts";
import { promptParts } from "../agent/prompt.ts";
import type { Config } from "../config/schema.ts";
import type { RunStarted } from "../run/events.ts";
import { textParts } from "../run/messages.ts";
import type { Model } from "../run/model.ts";
import type { Principal, Trust } from "../run/principal.ts";
import type { PastTurn } from "../store/history.ts";
import type { InboxMessage } from "../store/inbox.ts";
import type { Toolbox } from "../tools/toolbox.ts";

/** Low for English and about right for Chinese, so the estimate errs towards fitting. */
const BYTES_PER_TOKEN = 3;

function localTime(at: number): string {
  const clock = new Date(at);
  return `${clock.toDateString()} ${clock.toTimeString().slice(0, 17)}`;
}

/** The last place where configuration is read: it goes into a run's first event, and the run knows only that. */
export class Agent {
  readonly id = "main";

  constructor(
    private readonly config: Config,
    private readonly home: string,
    readonly model: Model,
    private readonly toolboxes: Readonly<Record<Trust, Toolbox>>,
  ) {}

  /** How much history fits beside the reply. */
  get historyBytes(): number {
    const { context_window, max_tokens } = this.config.agents.defaults;
    const window = context_window || 4 * max_tokens;
    return Math.max(window - max_tokens, window / 2) * BYTES_PER_TOKEN;
  }

  toolboxOf(principal: Principal): Toolbox {
    return this.toolboxes[this.#authority(principal)];
  }

  async start(conversationKey: string, message: InboxMessage, past: readonly PastTurn[]): Promise<RunStarted> {
    const { messageId, receivedAt, principal, replyTo, body } = message;
    const { defaults } = this.config.agents;
    const { enabled, separate_messages, max_args_length } = defaults.tool_feedback;
    const { tools, withheld } = this.toolboxOf(principal);
    const guest = this.#authority(principal) === "guest";
    const root = guest ? join(this.home, "guests", conversationKey) : defaults.workspace;
    // If this fails, the tools that need the folder say so; a chat that needs none should still be answered.
    if (guest) await mkdir(root, { recursive: true, mode: 0o700 }).catch(() => {});
    const context = {
      time: localTime(receivedAt),
      channel: replyTo.channel,
      sender: body?.senderName ?? "",
      role: principal.trust,
    };
    return {
      type: "run.started",
      agentId: this.id,
      trigger: { kind: "message", messageId, receivedAt },
      principal,
      replyTo,
      feedback: enabled ? { separate: separate_messages, maxArgsLength: max_args_length } : undefined,
      model: this.model.ref,
      settings: {
        maxTokens: defaults.max_tokens,
        temperature: defaults.temperature,
        maxRounds: defaults.max_tool_iterations,
        maxRetries: defaults.max_llm_retries,
        retryBackoffMs: defaults.llm_retry_backoff_secs * 1000,
      },
      offered: tools.map(({ name }) => name),
      withheld,
      body: {
        root,
        tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
        prompt: promptParts(root),
        // In a shared chat, what a member's tools returned must not be there for a guest to ask about.
        history: past.map(({ trust, messages }) => (guest && trust === "member" ? visiblePart(messages) : messages)),
        input: { role: "user", parts: textParts(body?.text ?? ""), context },
      },
    };
  }

  #authority({ trust }: Principal): Trust {
    return this.config.tools.approval === "nobody" ? "member" : trust;
  }
}
