import { expect, test } from "vitest";
import { agentSchema, ruleSchema } from "../../src/config/agents.ts";
import { CHANNEL_SCHEMAS, CHANNEL_TYPES } from "../../src/config/channels.ts";
import { channelEnvPrefix, ENV_PREFIX, modelSchema, rootSchema } from "../../src/config/schema.ts";
import { leavesOf, Setting } from "../../src/config/setting.ts";
import { mcpServerSchema } from "../../src/config/tools.ts";

function table(schema, envPrefix) {
  const row = (cells) => `| ${cells.filter((cell) => cell !== undefined).join(" | ")} |`;
  const rows = leavesOf(schema, envPrefix)
    .filter(({ node }) => node instanceof Setting)
    .map(({ path, env, node: { format, fallback, doc, options } }) => {
      const shown =
        options.defaultText ?? (fallback === undefined || fallback === "" ? "none" : `\`${JSON.stringify(fallback)}\``);
      return row([`\`${path}\``, env && `\`${env}\``, format.allowed.replace(/ \(also .*/, ""), shown, doc]);
    });
  const heads = ["Key", envPrefix && "Variable", "Value", "Default", "Meaning"];
  return [row(heads), row(heads.map((head) => head && "---")), ...rows].join("\n");
}

test("the reference in the docs is the schema's (npm run docs rewrites it)", async () => {
  const page = `# Configuration reference

Generated from \`src/config\` by \`npm run docs\`. [Configuration](configuration.md) says how values are found and read.

## General

${table(rootSchema, ENV_PREFIX)}

## Each entry of \`model_list\`

${table(modelSchema)}

## Each entry of \`agents.list\`

${table(agentSchema)}

## Each entry of \`agents.dispatch.rules\`

${table(ruleSchema)}

## Each entry of \`tools.mcp.servers\`

${table(mcpServerSchema)}

## Each entry of \`channel_list\`

An entry's \`type\` is its name unless it says otherwise. A variable applies to every entry of that type.

${CHANNEL_TYPES.map((type) => `### \`${type}\`\n\n${table(CHANNEL_SCHEMAS[type], channelEnvPrefix(type))}`).join("\n\n")}
`;
  await expect(page).toMatchFileSnapshot("../../docs/configuration-reference.md");
});
