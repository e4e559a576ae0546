import { type APIRole, type APIUser, GatewayDispatchEvents as Event, type GatewayDispatchPayload } from "discord.js";

/** All that is kept about servers: the names that mentions stand for, open threads' channels, and which roles are the bot's own. */
export class Directory {
  readonly #names = new Map<string, string>();
  readonly #parents = new Map<string, string>();
  readonly #ownRoles = new Set<string>();

  constructor(readonly me: APIUser) {}

  nameOf(channelOrRole: string): string | undefined {
    return this.#names.get(channelOrRole);
  }

  parentOf(thread: string): string | undefined {
    return this.#parents.get(thread);
  }

  /** Discord gives a bot a role of its own name, which people pick from the list as often as the bot itself. */
  isMe(userOrRole: string): boolean {
    return userOrRole === this.me.id || this.#ownRoles.has(userOrRole);
  }

  note(event: GatewayDispatchPayload): void {
    switch (event.t) {
      case Event.GuildCreate:
        if (event.d.unavailable) break;
        this.#name([...event.d.channels, ...event.d.threads]);
        this.#roles(event.d.roles);
        break;
      case Event.GuildRoleCreate:
      case Event.GuildRoleUpdate:
        this.#roles([event.d.role]);
        break;
      case Event.ChannelCreate:
      case Event.ChannelUpdate:
      case Event.ThreadCreate:
        this.#name([event.d]);
        break;
      case Event.ThreadListSync:
        this.#name(event.d.threads);
        break;
      case Event.ThreadUpdate:
        if (event.d.thread_metadata?.archived) this.#forget(event.d.id);
        else this.#name([event.d]);
        break;
      case Event.ChannelDelete:
      case Event.ThreadDelete:
        this.#forget(event.d.id);
        break;
    }
  }

  #name(
    things: readonly { id: string; name?: string | null; parent_id?: string | null; thread_metadata?: object }[],
  ): void {
    for (const { id, name, parent_id, thread_metadata } of things) {
      if (name) this.#names.set(id, name);
      if (parent_id && thread_metadata) this.#parents.set(id, parent_id);
    }
  }

  #forget(id: string): void {
    this.#names.delete(id);
    this.#parents.delete(id);
  }

  #roles(roles: readonly APIRole[]): void {
    this.#name(roles);
    for (const { id, tags } of roles) if (tags?.bot_id === this.me.id) this.#ownRoles.add(id);
  }
}
