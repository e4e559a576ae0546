import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect } from "vitest";
import { parseMarkdown } from "../../src/channels/markdown/parse.ts";
import { telegramChannel } from "../../src/channels/telegram/channel.ts";
import { loadConfig } from "../../src/config/load.ts";
import { eventually } from "./http.ts";
import { LocalTelegram } from "./telegram.ts";

async function configOf(settings) {
  const home = mkdtempSync(join(tmpdir(), "picoclaw-test-"));
  try {
    const channel_list = { telegram: { enabled: true, settings } };
    writeFileSync(join(home, "config.json"), JSON.stringify({ version: 3, channel_list }));
    const { config } = await loadConfig({ PICOCLAW_HOME: home });
    return config.channels[0];
  } finally {
    rmSync(home, { recursive: true });
  }
}

/** The adapter alone, with a link that records what it is told. */
class Adapter {
  /** Messages and presses, in the order of the calls. */
  taken = [];
  statuses = [];
  warnings = [];
  link = {
    menu: [{ name: "model", description: "Show or change the model", argument: "name" }],
    receive: async (message) => this.taken.push(message) > 0,
    press: async (press) => void this.taken.push(press),
    report: (status) => this.statuses.push(status),
    warn: (message) => this.warnings.push(message),
  };
  #stop = new AbortController();
  signal = this.#stop.signal;

  constructor(telegram) {
    this.telegram = telegram;
  }

  async configure(settings) {
    this.channel = telegramChannel(
      await configOf({ ...this.telegram.settings, media_group_delay_ms: 10, ...settings }),
    );
  }

  listen() {
    this.listening ??= this.channel.listen(this.link, this.signal);
  }

  /** All that was taken, once every update is confirmed. */
  async heard() {
    this.listen();
    await eventually(() => expect(this.telegram.pending).toEqual([]));
    return this.taken;
  }

  send(to, markdown, post) {
    return this.channel.send(to, { text: parseMarkdown(markdown), kind: "answer", key: "key", ...post }, this.signal);
  }

  edit(to, id, markdown, content) {
    return this.channel.edit(to, id, { text: parseMarkdown(markdown), ...content }, this.signal);
  }

  upload(to, name, bytes, signal = this.signal) {
    return this.channel.files.upload(to, { name, bytes, key: "key" }, signal);
  }

  async download(ref, signal = this.signal) {
    const chunks = [];
    for await (const chunk of await this.channel.files.download(ref, signal)) chunks.push(chunk);
    return Buffer.concat(chunks);
  }

  async stop() {
    this.#stop.abort();
    await this.listening;
  }
}

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
  telegram: async ({}, use) => {
    const telegram = await LocalTelegram.start();
    await use(telegram);
    telegram.close();
    expect(telegram.violations).toEqual([]);
  },

  bot: async ({ telegram }, use) => {
    const bot = new Adapter(telegram);
    await bot.configure();
    await use(bot);
    await bot.stop();
    expect(JSON.stringify([bot.taken, bot.statuses, bot.warnings])).not.toContain(telegram.secrets[0]);
  },
});
