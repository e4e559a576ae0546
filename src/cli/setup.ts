import { type LoadedConfig, loadConfig } from "../config/load.ts";
import type { Layer } from "../config/reader.ts";
import { defaultName } from "../config/roster.ts";
import { secretsIn } from "../config/secrets.ts";
import { createLogger, type RootLogger } from "../log/logger.ts";
import { endpointsOf, vendorVariables } from "../models/catalogue.ts";
import { modelAt } from "../models/protocols.ts";
import type { Model } from "../run/model.ts";
import { Masker } from "../text/mask.ts";
import { USER_AGENT } from "./version.ts";

export interface Setup extends LoadedConfig {
  masker: Masker;
  log: RootLogger;
  /** Whether `--model` was given. */
  modelFixed: boolean;
  /** Why the console may not save to the files, if it may not. */
  locked?: string;
}

interface Flags {
  debug?: boolean;
  truncate?: boolean;
  host?: string;
  model?: string;
  /** Logs warnings whatever level is configured. */
  warn?: boolean;
  /** The same, but keeps a level that shows more. */
  starting?: boolean;
}

/** What every command starts from: the configuration, and a log that knows its secrets. */
export async function setUp(
  { debug, truncate = true, host, model, warn, starting }: Flags,
  logTo: NodeJS.WritableStream,
): Promise<Setup> {
  const flags: Layer[] = [
    { source: "--debug", values: { gateway: { log_level: debug && "debug" } } },
    { source: "--host", values: { gateway: { host } } },
    { source: "--model", values: { agents: { defaults: { model_name: model } } } },
  ];
  const loaded = await loadConfig(process.env, flags);
  const masker = new Masker([...loaded.secrets, ...secretsIn(vendorVariables(loaded.env))]);
  const { log_level: level, log_format: format } = loaded.config.gateway;
  const log = createLogger({
    level: warn || (starting && (level === "error" || level === "fatal")) ? "warn" : level,
    format,
    truncate,
    masker,
    write: (line) => logTo.write(line),
  });
  for (const warning of loaded.warnings) log.for("config").warn(warning);
  return { ...loaded, masker, log, modelFixed: Boolean(model) };
}

export function defaultModel({ config, env }: Setup): Model | undefined {
  const name = defaultName(config);
  return name ? modelAt(endpointsOf(name, config, env, USER_AGENT)[0]) : undefined;
}

export function noModelError({ path, found }: Setup): Error {
  return new Error(
    `${found ? `No default model is set in ${path}` : `There is no config file at ${path}`} (PICOCLAW_CONFIG or PICOCLAW_HOME changes that path).\n` +
      "Run picoclaw onboard, set agents.defaults.model_name there, or set PICOCLAW_AGENTS_DEFAULTS_MODEL_NAME=<provider>/<model> with the provider's key, such as OPENAI_API_KEY.",
  );
}
