import { describe, expect } from "vitest";
import { LocalDiscord } from "./discord.ts";
import { test as base, MEMBER } from "./harness.ts";
import { eventually } from "./http.ts";
import { LocalSlack } from "./slack.ts";
import { LocalTelegram } from "./telegram.ts";

export const GUEST = 99;

/** The built gateway on one platform, as the people in its chats see it. */
class Chat {
  constructor(site, platform) {
    Object.assign(this, { site, platform, model: site.model, type: platform.constructor.type });
    /** The first member's direct chat. */
    this.dm = platform.direct(MEMBER);
    this.group = platform.group(1);
  }

  /** With `open`, person 1 is the only member and anyone else is a guest. */
  async start({ open, channel, ...config } = {}, ...gateway) {
    const allowed = open && { allow_from: [this.platform.userId(MEMBER), "*"] };
    this.site.configure({ platform: this.platform, channel: { ...allowed, ...channel }, ...config });
    return this.restart(...gateway);
  }

  async restart(...gateway) {
    this.gateway = await this.site.gateway(...gateway);
    await this.platform.connected();
    return this.gateway;
  }

  /** Writes as the first member in their direct chat, unless told otherwise. */
  say(text, { place = this.dm, from = MEMBER, ...options } = {}) {
    return this.platform.write(place, from, text, options);
  }

  /** A command as it is typed on this platform. */
  typed(command) {
    return `${this.type === "slack" ? "!" : "/"}${command}`;
  }

  /** Sends a command, and resolves with the text of the next message in its place. */
  async command(command, options = {}) {
    const { replies } = this.say(this.typed(command), options);
    const before = this.platform.shown(replies).length;
    return eventually(() => this.platform.shown(replies)[before].text);
  }

  /** Waits until the bot's messages in a place are exactly these, and resolves with them. */
  async sees(place, ...texts) {
    return eventually(() => {
      expect(this.platform.read(place)).toEqual(texts);
      return this.platform.shown(place);
    });
  }

  async answered(place, text) {
    return eventually(() => {
      expect(this.platform.read(place).at(-1)).toEqual(text);
      return this.platform.shown(place).at(-1);
    });
  }

  /** Waits for the newest message that has a button. */
  withButton(place, label) {
    return eventually(() => {
      const message = this.platform.shown(place).findLast(({ buttons }) => buttons.includes(label));
      expect(message, JSON.stringify(this.platform.read(place))).toBeDefined();
      return message;
    });
  }

  /** Waits for a request for approval, and until the gateway knows that it has arrived. People are never faster. */
  async request(place, text = "") {
    const request = await eventually(() => {
      const message = this.platform.shown(place).findLast(({ buttons }) => buttons.includes("Approve"));
      expect(message?.text).toContain(text);
      return message;
    });
    await this.site.requestsArrived();
    return request;
  }

  async press(place, label, person = MEMBER) {
    return this.platform.press(place, await this.withButton(place, label), label, person);
  }

  /** Waits until no run is open, all is delivered and every progress message has had its last edit. */
  settled() {
    const open = `SELECT 1 FROM runs WHERE ended_at IS NULL UNION ALL SELECT 2 FROM inbox WHERE run IS NULL
      UNION ALL SELECT 3 FROM outbox WHERE status = 'pending' UNION ALL SELECT 4 FROM progress_messages WHERE closed = 0`;
    return eventually(() => expect(this.site.query(open)).toEqual([]));
  }

  get statuses() {
    return this.site.query("SELECT status FROM runs ORDER BY number").map(({ status }) => status);
  }

  events(type) {
    return this.site
      .query(`SELECT skeleton FROM events WHERE type = '${type}' ORDER BY run, position`)
      .map(({ skeleton }) => JSON.parse(skeleton));
  }
}

function testOn(Platform) {
  return base.extend({
    chat: async ({ site }, use) => {
      await use(new Chat(site, Platform === LocalTelegram ? site.telegram : await site.add(Platform)));
    },
  });
}

/** For what happens above the adapters, where one platform shows as much as three. */
export const test = testOn(LocalTelegram);

/** `define` gets a `test` whose `chat` is on each platform in turn. */
export function onEveryPlatform(define, platforms = [LocalTelegram, LocalDiscord, LocalSlack]) {
  for (const Platform of platforms) describe.concurrent(Platform.type, () => define(testOn(Platform)));
}
