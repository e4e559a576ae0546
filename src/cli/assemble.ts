import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { LocalBus } from "../bus/local.ts";
import { Agent } from "../gateway/agent.ts";
import type { Attachment } from "../gateway/attachment.ts";
import { Gateway } from "../gateway/gateway.ts";
import type { View } from "../gateway/recorder.ts";
import type { Model } from "../run/model.ts";
import { openStore } from "../store/store.ts";
import { messageOf } from "../text/errors.ts";
import { modelsOf } from "./models.ts";
import type { Setup } from "./setup.ts";
import { toolsOf } from "./tools.ts";

interface Plan {
  model: Model;
  channels: readonly Attachment[];
  remote: boolean;
  /** Only one process at a time can have a given seat in a home. */
  seat: { name: string; whenTaken: string };
  views?: readonly View[];
}

/** Builds a gateway on the home's store, hands it to `use` unstarted, and shuts it down whatever happens. */
export async function withGateway(
  setup: Setup,
  { model, channels, remote, seat, views }: Plan,
  use: (gateway: Gateway, bus: LocalBus) => Promise<void>,
): Promise<void> {
  const { config, home, masker, log } = setup;
  const { workspace, max_parallel_turns: maxParallelTurns } = config.agents.defaults;
  const store = await openStore(join(home, "data"), seat.name);
  if (!store) throw new Error(seat.whenTaken);
  try {
    await mkdir(workspace, { recursive: true }).catch((error: unknown) => {
      throw new Error(`Cannot use ${workspace} as agents.defaults.workspace: ${messageOf(error)}`);
    });
    const tools = await toolsOf(setup, remote, []);
    const agent = new Agent(config, tools.guests, modelsOf(setup, model), tools);
    const bus = new LocalBus();
    const gateway = new Gateway({ agent, store, bus, channels, maxParallelTurns, masker, log, views });
    await use(gateway, bus).finally(() => gateway.stop().finally(tools.close));
  } finally {
    await store.close();
  }
}

/** Resolves at the first of these signals. The handlers stay, because a terminal and npm each send the same Ctrl+C. */
export function signalled(...signals: NodeJS.Signals[]): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of signals) process.on(signal, () => resolve());
  });
}
