import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect } from "vitest";
import { discordChannel } from "../../src/channels/discord/channel.ts";
import { loadConfig } from "../../src/config/load.ts";
import { LocalDiscord } from "./discord.ts";
import { eventually } from "./http.ts";

/** The adapter alone, under a Link that records. What it remembers outlasts `stop`. */
class Bot {
  received = [];
  statuses = [];
  warnings = [];
  bookmarks = new Map();
  recent = [];
  members = [];
  /** Stands for the gateway's decision on a message. */
  decide = async () => true;
  link = {
    receive: async (message) => {
      const taken = await this.decide(message);
      this.received.push(message);
      return taken;
    },
    press: async () => undefined,
    report: (status) => this.statuses.push(status),
    warn: (message) => this.warnings.push(message),
    menu: [
      { name: "stop", description: "Stop" },
      { name: "model", description: "Show or switch the model", argument: "Its name" },
    ],
    memory: {
      bookmark: async (bot) => this.bookmarks.get(bot),
      setBookmark: async (bot, value) => void this.bookmarks.set(bot, value),
      recentChats: async () => this.recent,
      members: async () => this.members,
    },
  };

  constructor(discord, home) {
    Object.assign(this, { discord, home });
  }

  get texts() {
    return this.received.map(({ text }) => text);
  }

  get states() {
    return this.statuses.map(({ state }) => state);
  }

  get bookmark() {
    return this.bookmarks.get(`discord:${this.discord.me.id}`);
  }

  async configure(settings) {
    const entry = { enabled: true, type: "discord", settings: { ...this.discord.settings, ...settings } };
    await writeFile(join(this.home, "config.json"), JSON.stringify({ version: 3, channel_list: { main: entry } }));
    const { config } = await loadConfig({ PICOCLAW_HOME: this.home });
    this.channel = discordChannel(config.channels[0]);
  }

  listen() {
    this.statuses = [];
    this.stopping = new AbortController();
    this.listening = this.channel.listen(this.link, this.stopping.signal);
    return this.listening;
  }

  async start() {
    this.listen();
    await eventually(() => expect(this.states).toContain("up"));
  }

  async stop() {
    this.stopping?.abort();
    await this.listening;
  }

  hears(...texts) {
    return eventually(() => expect(this.texts).toEqual(texts));
  }
}

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
  async discord({}, use) {
    const discord = await LocalDiscord.start();
    await use(discord);
    discord.close();
    expect(discord.violations).toEqual([]);
  },
  async bot({ discord }, use) {
    const bot = new Bot(discord, await mkdtemp(join(tmpdir(), "picoclaw-discord-")));
    await bot.configure();
    await use(bot);
    await bot.stop();
    await rm(bot.home, { recursive: true });
    expect(JSON.stringify([bot.received, bot.statuses, bot.warnings])).not.toMatch(/discord-token|interaction-token/);
  },
});
