import { setMaxListeners } from "node:events";
import {
  type APIInteraction,
  type APIUser,
  ApplicationCommandType,
  GatewayDispatchEvents as Event,
  type GatewayDispatchPayload,
  type GatewayMessageCreateDispatchData,
  type GatewayReadyDispatchData,
  InteractionType,
  Routes,
} from "discord.js";
import { messageOf } from "../../text/errors.ts";
import type { Inbound, Link } from "../link.ts";
import type { Api } from "./api.ts";
import { CatchUp } from "./catch-up.ts";
import { Directory } from "./directory.ts";
import { botOf, inboundOf, originOf, type Place, senderOf } from "./inbound.ts";
import { Intake } from "./intake.ts";
import { commandText, Interactions } from "./interactions.ts";
import { stayConnected } from "./reconnect.ts";

/** How far events may lag behind a heartbeat, and our clock run ahead of Discord's. */
const LAG_MS = 5 * 60_000;

/** Takes Discord's events to the gateway. It outlives connections and sessions. */
class Listener {
  readonly #directory: Directory;
  readonly #interactions: Interactions;
  #catchUp?: CatchUp;
  #registered = false;

  constructor(
    me: APIUser,
    readonly intake: Intake,
    private readonly api: Api,
    private readonly link: Link,
    private readonly stop: AbortSignal,
  ) {
    this.#directory = new Directory(me);
    this.#interactions = new Interactions(api, stop);
  }

  readonly onEvent = (event: GatewayDispatchPayload): void => {
    this.#handle(event).catch(this.#warning(`Discord's ${event.t} event could not be handled.`));
  };

  readonly onHeartbeat = (): void => this.intake.heardAllUntil(Date.now() - LAG_MS);

  /** All that bears on order happens before the first await. */
  async #handle(event: GatewayDispatchPayload): Promise<void> {
    this.#directory.note(event);
    if (event.t === Event.Ready) await this.#ready(event.d);
    else if (event.t === Event.GuildCreate) this.#catchUp?.guildCame(event.d);
    else if (event.t === Event.GuildDelete && !event.d.unavailable) this.#catchUp?.guildLeft(event.d.id);
    else if (event.t === Event.MessageCreate) await this.#message(event.d);
    else if (event.t === Event.InteractionCreate) await this.#interaction(event.d);
  }

  async #ready({ guilds, application }: GatewayReadyDispatchData): Promise<void> {
    const ids = guilds.map(({ id }) => id);
    this.#catchUp = new CatchUp(ids, this.api, this.#directory, this.intake, this.link, this.stop);
    if (this.#registered) return;
    await this.#interactions.register(application.id, this.link.menu).then(() => {
      this.#registered = true;
    }, this.#warning("The slash commands could not be registered. Commands still work as messages."));
  }

  async #message(message: GatewayMessageCreateDispatchData): Promise<void> {
    const place = { chat: message.channel_id, guild: message.guild_id };
    const inbound = inboundOf(message, place, this.api.channel, this.#directory);
    if (!inbound) return;
    this.intake.reach(BigInt(message.id));
    await this.#receive(inbound, place);
  }

  async #interaction(interaction: APIInteraction): Promise<void> {
    const user = interaction.member?.user ?? interaction.user;
    const chat = interaction.channel?.id;
    if (!user || !chat) return;
    const sender = senderOf(user);
    if (interaction.type === InteractionType.MessageComponent) {
      const told = this.link.press({ sender, data: interaction.data.custom_id }).catch((error: unknown) => {
        this.#warning("A button press failed.")(error);
        return "That did not work. Try again.";
      });
      await this.#interactions.answerPress(interaction, told);
    } else if (interaction.type === InteractionType.ApplicationCommand) {
      const { id, data, guild_id: guild } = interaction;
      if (data.type !== ApplicationCommandType.ChatInput) return;
      const text = commandText(data);
      const origin = originOf({ chat, guild }, this.api.channel, this.#directory);
      const taken = this.#receive({ ...origin, id, sender, text, mentioned: true }, { chat, guild });
      await this.#interactions.answerCommand(interaction, text, taken);
    }
  }

  #receive(inbound: Inbound, place: Place): Promise<boolean | undefined> {
    const catchUp = this.#catchUp;
    const missed = catchUp?.aheadOf(place);
    return this.intake.inOrder(place.chat, async () => {
      await missed;
      return catchUp?.found(inbound.id) || this.intake.store(inbound);
    });
  }

  #warning(what: string): (error: unknown) => void {
    return (error) => {
      if (!this.stop.aborted) this.link.warn(`${what} ${messageOf(error)}`);
    };
  }
}

export async function listen(api: Api, link: Link, outer: AbortSignal): Promise<void> {
  // A fatal fault must end the work in hand too.
  const ended = new AbortController();
  const stop = AbortSignal.any([outer, ended.signal]);
  // Every chat that is being read waits on it.
  setMaxListeners(0, stop);
  let listener: Listener | undefined;
  const prepare = async (signal: AbortSignal): Promise<Listener> => {
    if (!listener) {
      const me = await api.json<APIUser>("Get", Routes.user(), {}, signal);
      listener = new Listener(me, await Intake.open(botOf(me), link, stop), api, link, stop);
    }
    return listener;
  };
  await stayConnected(api, link, prepare, stop);
  ended.abort();
  await listener?.intake.settled();
}
