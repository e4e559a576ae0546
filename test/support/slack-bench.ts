import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, expect } from "vitest";
import { slackChannel } from "../../src/channels/slack/channel.ts";
import { loadConfig } from "../../src/config/load.ts";
import { eventually } from "./http.ts";
import { LocalSlack } from "./slack.ts";

/** The adapter between a local Slack and a link that records. The link's memory outlasts a stop. */
class Bench {
  /** Every call of `receive` that resolved, repeats included. */
  received = [];
  presses = [];
  statuses = [];
  warnings = [];
  bookmark;
  recent = [];
  onReceive = () => true;
  onPress = () => undefined;
  #stop;

  link = {
    receive: async (message) => {
      const taken = await this.onReceive(message);
      this.received.push(message);
      return taken;
    },
    press: async (press) => {
      this.presses.push(press);
      return this.onPress(press);
    },
    report: (status) => this.statuses.push(status),
    warn: (message) => this.warnings.push(message),
    menu: [],
    memory: {
      bookmark: async () => this.bookmark,
      setBookmark: async (_bot, value) => {
        this.bookmark = value;
      },
      recentChats: async () => this.recent,
    },
  };

  constructor(slack, home) {
    Object.assign(this, { slack, home });
  }

  async configure(settings = {}) {
    const work = { enabled: true, type: "slack", settings: { ...this.slack.settings, ...settings } };
    await writeFile(join(this.home, "config.json"), JSON.stringify({ version: 3, channel_list: { work } }));
    const { config } = await loadConfig({ PICOCLAW_HOME: this.home });
    this.channel = slackChannel(config.channels.find(({ name }) => name === "work"));
    return this;
  }

  listen() {
    this.#stop = new AbortController();
    this.statuses = [];
    this.listening = this.channel.listen(this.link, this.#stop.signal);
    return this.listening;
  }

  async start() {
    this.listen();
    await eventually(() => expect(this.statuses).toContainEqual({ state: "up" }));
  }

  async stop() {
    this.#stop?.abort();
    await this.listening;
    await eventually(() => expect(this.slack.socket.isConnected).toBe(false));
  }

  /** Waits until every envelope so far has been acknowledged. */
  async settled() {
    await Promise.all(this.slack.socket.envelopes.map(({ answer }) => answer));
  }

  /** What the gateway would have stored, in order. */
  get texts() {
    return [...new Map(this.received.map(({ id, text }) => [id, text])).values()];
  }

  async hears(...texts) {
    await eventually(() => expect(this.texts).toEqual(texts));
  }
}

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from this pattern.
  slack: async ({}, use) => {
    const slack = await LocalSlack.start();
    await use(slack);
    slack.close();
    expect(slack.violations).toEqual([]);
  },
  bench: async ({ slack }, use) => {
    const home = await mkdtemp(join(tmpdir(), "picoclaw-slack-"));
    const bench = await new Bench(slack, home).configure();
    await use(bench);
    await bench.stop();
    await rm(home, { recursive: true });
    for (const secret of slack.secrets) {
      expect(JSON.stringify([bench.statuses, bench.warnings, bench.received])).not.toContain(secret);
    }
  },
});

/** A promise that the test resolves. */
export function gate() {
  let open = () => {};
  const until = new Promise((resolve) => {
    open = resolve;
  });
  return { until, open };
}
