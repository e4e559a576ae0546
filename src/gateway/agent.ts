import { randomInt } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { visiblePart } from "../agent/context.ts";
import { promptParts } from "../agent/prompt.ts";
import type { Config } from "../config/schema.ts";
import type { ApprovalSettings, FeedbackSettings, RunStarted } from "../run/events.ts";
import { hasImages, textParts, type UserMessage } from "../run/messages.ts";
import type { Model, Models } from "../run/model.ts";
import type { Address, Principal, Trust } from "../run/principal.ts";
import type { NewTurn } from "../store/conversations.ts";
import type { InboxMessage } from "../store/inbox.ts";
import type { Preferences } from "../store/notes.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { guardedTools } from "./approval-policy.ts";
import type { Attachment } from "./attachment.ts";
import type { Door } from "./door.ts";
import type { FileRules } from "./files.ts";

/** A channel as a turn needs it. */
export interface Venue {
  attachment: Attachment;
  door: Door;
}

/** How many members are asked about a guest's call. The first answer counts. */
const MAX_ASKED = 3;

const MAX_STEERING = 10;

/** Low for English and about right for Chinese, so the estimate errs towards fitting. */
export const BYTES_PER_TOKEN = 3;

function localTime(at: number): string {
  const clock = new Date(at);
  return `${clock.toDateString()} ${clock.toTimeString().slice(0, 17)}`;
}

export function inputOf({ receivedAt, principal, replyTo, body }: InboxMessage): UserMessage {
  const context = {
    time: localTime(receivedAt),
    channel: replyTo.channel,
    sender: body?.senderName ?? "",
    role: principal.trust,
    ...(body?.quoted && { replying_to: body.quoted }),
  };
  return { role: "user", parts: textParts(body?.text ?? ""), context };
}

async function approvers({ principal, replyTo }: InboxMessage, { attachment, door }: Venue): Promise<Address[]> {
  if (attachment.unattended) return [];
  if (principal.trust === "member") return [replyTo];
  const members = attachment.channel.directChat ? await door.members() : [];
  return members.slice(0, MAX_ASKED).map((chat) => ({ channel: replyTo.channel, chat, byUser: true }));
}

/** The last place where configuration is read: it goes into a run's first event, and the run knows only that. */
export class Agent {
  readonly id = "main";

  constructor(
    private readonly config: Config,
    /** Holds a folder for each conversation of guests. */
    private readonly guests: string,
    readonly models: Models,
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

  get fileRules(): Omit<FileRules, "files" | "masker"> {
    const { agents, voice } = this.config;
    return {
      maxBytes: agents.defaults.max_media_size,
      transcriber: this.models.transcriber,
      echo: voice.echo_transcription,
    };
  }

  /** A chat's choice, or a run's model after a restart, may be one that the configuration no longer has. */
  modelNamed(name: string | undefined): Model {
    const { names, vision, default: usual } = this.models;
    if (vision && name === vision.ref.name) return vision;
    try {
      return name && names.includes(name) ? this.models.named(name) : usual;
    } catch {
      return usual;
    }
  }

  feedbackMode({ feedback }: Preferences): string {
    const { enabled, separate_messages } = this.config.agents.defaults.tool_feedback;
    return feedback ?? (!enabled ? "off" : separate_messages ? "separate" : "on");
  }

  async start(
    conversationKey: string,
    { message, history: past, preferences }: NewTurn,
    venue: Venue,
  ): Promise<RunStarted> {
    const { messageId, receivedAt, principal, replyTo, body } = message;
    const { channel, placeholders = [], streaming } = venue.attachment;
    const { defaults } = this.config.agents;
    const { tools, withheld } = this.toolboxOf(principal);
    const guest = this.#authority(principal) === "guest";
    const root = guest ? join(this.guests, conversationKey) : defaults.workspace;
    // If this fails, the tools that need the folder say so; a chat that needs none should still be answered.
    if (guest) await mkdir(root, { recursive: true, mode: 0o700 }).catch(() => {});
    // In a shared chat, what a member's tools returned must not be there for a guest to ask about.
    const history = past.map(({ trust, messages }) => (guest && trust === "member" ? visiblePart(messages) : messages));
    const pictured = body?.files?.some(({ kind }) => kind === "image") || history.some(hasImages);
    const guarded = guardedTools(this.config.tools.approval, principal, past, tools);
    const approval: ApprovalSettings | undefined = guarded && {
      ...guarded,
      ask: await approvers(message, venue),
      timeoutMs: Math.round(this.config.tools.approval_timeout_seconds * 1000),
    };
    return {
      type: "run.started",
      agentId: this.id,
      trigger: { kind: "message", messageId, receivedAt },
      principal,
      replyTo,
      feedback: this.#feedback(channel.structured ? "separate" : this.feedbackMode(preferences)),
      placeholder: placeholders.length > 0 ? placeholders[randomInt(placeholders.length)] : undefined,
      streaming,
      approval,
      model: ((pictured && this.models.vision) || this.modelNamed(preferences.model)).ref,
      settings: {
        maxTokens: defaults.max_tokens,
        temperature: defaults.temperature,
        maxRounds: defaults.max_tool_iterations,
        maxRetries: defaults.max_llm_retries,
        retryBackoffMs: defaults.llm_retry_backoff_secs * 1000,
        maxSteering: defaults.steering_mode === "all" ? MAX_STEERING : 1,
        maxUpload: Math.min(defaults.max_media_size, channel.files?.maxUpload ?? 0),
      },
      offered: tools.map(({ name }) => name),
      withheld,
      body: {
        root,
        tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
        prompt: promptParts(root),
        history,
        input: inputOf(message),
        files: body?.files,
      },
    };
  }

  #feedback(mode: string): FeedbackSettings | undefined {
    const maxArgsLength = this.config.agents.defaults.tool_feedback.max_args_length;
    return mode === "off" ? undefined : { separate: mode === "separate", maxArgsLength };
  }

  #authority({ trust }: Principal): Trust {
    return this.config.tools.approval === "nobody" ? "member" : trust;
  }
}
