import { setTimeout as sleep } from "node:timers/promises";
import { host as hostFormat } from "../config/formats.ts";
import { unconfiguredModel } from "../models/unconfigured.ts";
import { serveHealth } from "../server/health.ts";
import { signalled, withGateway } from "./assemble.ts";
import { accessWarnings, attach } from "./channels.ts";
import { DebugService } from "./debug-service.ts";
import { defaultModel, noModelError, setUp } from "./setup.ts";

interface Flags {
  debug?: boolean;
  truncate: boolean;
  allowEmpty?: boolean;
  host?: string;
}

/** A platform that is slow to answer must not keep the gateway from starting. */
const CONNECT_WAIT_MS = 3000;

export async function gatewayCommand(flags: Flags): Promise<void> {
  if (!flags.truncate && !flags.debug)
    throw new Error("the --no-truncate option can only be used in conjunction with --debug (-d)");
  if (flags.host !== undefined && !hostFormat.read(flags.host, false)) {
    throw new Error(`invalid --host value: "${flags.host}". Expected ${hostFormat.allowed}.`);
  }
  const stopping = signalled("SIGINT", "SIGTERM");
  // PicoClaw's example config logs at `fatal`, which must not hide that commands are unconfined or a job was left behind.
  const setup = await setUp({ ...flags, starting: true }, process.stdout);
  const { config, home, log } = setup;
  if (!flags.truncate) log.info("String truncation is globally disabled via 'no-truncate' flag");
  const model = defaultModel(setup) ?? (flags.allowEmpty ? unconfiguredModel : undefined);
  if (!model) throw noModelError(setup);
  if (model === unconfiguredModel)
    log.warn("No default model is configured, so every message will be answered with an error.");

  const channels = await Promise.all(config.channels.map((channel) => attach(channel, setup)));
  const seat = {
    name: "gateway",
    whenTaken: `Another gateway is running in ${home}. Stop it, or give this one its own PICOCLAW_HOME.`,
  };
  const debug = new DebugService(setup);
  const plan = { model, channels: [...channels, ...debug.attachments], remote: true, seat, views: [debug.view] };
  await withGateway(setup, plan, async (gateway, assembled) => {
    const endpoints = channels.flatMap(({ channel }) => channel.endpoint ?? []);
    const server = await serveHealth(config.gateway.host, config.gateway.port, () => gateway.statuses.all, endpoints);
    const debugServer = await debug.listen(assembled);
    for (const warning of accessWarnings(setup)) log.warn(warning);
    log.setLevel(config.gateway.log_level);
    if (debugServer) log.for("debug").info(`The debug service listens on ${debugServer.address}`);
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
    debugServer?.close();
    log.info("Shutting down");
  });
}
