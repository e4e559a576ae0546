import { setTimeout as sleep } from "node:timers/promises";
import type { ChannelConfig } from "../config/channels.ts";
import { host as hostFormat } from "../config/formats.ts";
import type { Attachment } from "../gateway/gateway.ts";
import { unconfiguredModel } from "../models/unconfigured.ts";
import { serveHealth } from "../server/health.ts";
import { signalled, withGateway } from "./assemble.ts";
import { defaultModel, noModelError, type Setup, setUp } from "./setup.ts";

interface Flags {
  debug?: boolean;
  truncate: boolean;
  allowEmpty?: boolean;
  host?: string;
}

/** A platform that is slow to answer must not keep the gateway from starting. */
const CONNECT_WAIT_MS = 3000;

async function attach(config: ChannelConfig): Promise<Attachment> {
  const { telegramChannel } = await import("../channels/telegram/channel.ts");
  return { channel: telegramChannel(config as ChannelConfig<"telegram">), allowFrom: config.allow_from };
}

function warnAboutAccess({ config: { channels, tools, agents }, log }: Setup): void {
  if (channels.length === 0)
    log.warn("No channel is enabled. Set PICOCLAW_CHANNELS_TELEGRAM_TOKEN, or enable one in channel_list.");
  for (const { name, allow_from } of channels) {
    const key = `channel_list.${name}.allow_from`;
    for (const entry of allow_from.filter((each) => !/^(\*$|@\w+$|(\w+:)?-?\d+(\||$))/.test(each))) {
      log.warn(`"${entry}" in ${key} admits nobody. Write a numeric id, or a username as @name.`);
    }
    if (allow_from.length === 0) {
      log.warn(
        `${key} is empty, so nobody is admitted. Write to the bot and this log will show your id; "*" admits everyone as a guest.`,
      );
    } else if (allow_from.includes("*") && tools.approval === "nobody") {
      log.warn(
        `${key} admits everyone and tools.approval is "nobody": any stranger has a member's workspace and tools.`,
      );
    }
  }
  if (tools.exec.enabled && tools.exec.allow_remote && agents.defaults.restrict_to_workspace) {
    log.warn(
      "Commands are not confined: exec starts in the workspace but can reach all that this user can. tools.exec.enabled turns it off.",
    );
  }
}

export async function gatewayCommand(flags: Flags): Promise<void> {
  if (!flags.truncate && !flags.debug)
    throw new Error("the --no-truncate option can only be used in conjunction with --debug (-d)");
  if (flags.host !== undefined && !hostFormat.read(flags.host, false)) {
    throw new Error(`invalid --host value: "${flags.host}". Expected ${hostFormat.allowed}.`);
  }
  const stopping = signalled("SIGINT", "SIGTERM");
  const setup = await setUp(flags, process.stdout);
  const { config, home, log } = setup;
  if (!flags.truncate) log.info("String truncation is globally disabled via 'no-truncate' flag");
  const model = defaultModel(setup) ?? (flags.allowEmpty ? unconfiguredModel : undefined);
  if (!model) throw noModelError(setup);
  if (model === unconfiguredModel)
    log.warn("No default model is configured, so every message will be answered with an error.");

  const channels = await Promise.all(config.channels.map(attach));
  const seat = {
    name: "gateway",
    whenTaken: `Another gateway is running in ${home}. Stop it, or give this one its own PICOCLAW_HOME.`,
  };
  await withGateway(setup, { model, channels, remote: true, seat }, async (gateway) => {
    const server = await serveHealth(config.gateway.host, config.gateway.port, () => gateway.statuses.all);
    warnAboutAccess(setup);
    await gateway.start();
    await Promise.race([gateway.statuses.reported, sleep(CONNECT_WAIT_MS), stopping]);
    const failures = Object.values(gateway.statuses.all).flatMap((status) =>
      status.state === "failed" ? [status.reason] : [],
    );
    if (failures.length > 0 && failures.length === channels.length) throw new Error(failures.join("\n"));
    // With JSON logs, standard output is for a machine.
    (config.gateway.log_format === "json" ? process.stderr : process.stdout).write(
      `✓ Gateway started on ${server.address}\n`,
    );
    await stopping;
    server.close();
    log.info("Shutting down");
  });
}
