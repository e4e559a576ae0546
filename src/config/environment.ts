import { didYouMean } from "../text/suggest.ts";
import { CHANNEL_SCHEMAS, CHANNEL_TYPES, LACKING_CHANNEL_TYPES } from "./channels.ts";
import type { Reader } from "./reader.ts";
import { channelEnvPrefix, ENV_PREFIX, rootSchema } from "./schema.ts";
import { Ignored, leavesOf, switchedOn, variableOf } from "./setting.ts";

const OUTSIDE_THE_SCHEMA = ["HOME", "CONFIG", "KEY_PASSPHRASE", "SSH_KEY_PATH", "BUILTIN_SKILLS"].map(
  (name) => ENV_PREFIX + name,
);

/** A misspelt variable is as easy to miss as a misspelt key, so it gets the same warnings. */
export function checkVariableNames(reader: Reader): void {
  const rootLeaves = leavesOf(rootSchema, ENV_PREFIX);
  const leaves = [
    ...rootLeaves,
    ...CHANNEL_TYPES.flatMap((type) => leavesOf(CHANNEL_SCHEMAS[type], channelEnvPrefix(type))),
    ...LACKING_CHANNEL_TYPES.map((type) => ({
      node: new Ignored(switchedOn),
      env: channelEnvPrefix(type).slice(0, -1),
    })),
  ];
  const known = [
    ...OUTSIDE_THE_SCHEMA,
    ...leaves.flatMap(({ node, env }) => (env && !(node instanceof Ignored) ? [env] : [])),
  ];
  for (const [name, value] of Object.entries(reader.env)) {
    if (!name.startsWith(ENV_PREFIX) || known.includes(name)) continue;
    // A variable with a name of its own is most often mistaken for the one that its key would give.
    const meant = rootLeaves.find(({ path }) => name === variableOf(ENV_PREFIX, path));
    const node = leaves.find(({ env }) => `${name}_`.startsWith(`${env}_`))?.node;
    if (!(node instanceof Ignored))
      reader.warnings.push(`Unknown variable ${name} is ignored.${didYouMean(name, meant?.env ? [meant.env] : known)}`);
    else if (node.isOn(value)) reader.lacking.add(name);
  }
}
