import type { Command } from "commander";

export function addPluginCommands(program: Command): void {
  const plugins = program.command("plugins").description("manage the scripts that give the agent further tools");

  plugins
    .command("list")
    .description("show the installed plugins, their tools and their access")
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./manage.ts")).listCommand(flags));

  plugins
    .command("install [folder]")
    .description("copy in a folder's plugin.json and plugin.js, or update the plugin of that name")
    .option("--example", "install csv, which comes with picoclaw")
    .action(async (folder, flags) => (await import("./manage.ts")).installCommand(folder, flags));

  plugins
    .command("enable <name>")
    .description("offer a plugin's tools to the agent")
    .option("--grant", "also grant all the access that it asks for")
    .action(async (name, flags) => (await import("./manage.ts")).enableCommand(name, flags));

  plugins
    .command("disable <name>")
    .description("stop offering its tools, and keep its grant")
    .action(async (name) => (await import("./manage.ts")).disableCommand(name));

  plugins
    .command("grant <name>")
    .description("set a plugin's access to exactly this")
    .option("--read", "read files in the run's folder")
    .option("--write", "write files in the run's folder")
    .option("--host <hosts...>", "fetch from these hosts")
    .option("--none", "nothing")
    .action(async (name, flags) => (await import("./manage.ts")).grantCommand(name, flags));

  plugins
    .command("try <name> <tool> [arguments]")
    .description("call a tool with a JSON object, in the default agent's workspace and with the plugin's grant")
    .action(async (name, tool, args) => (await import("./try.ts")).tryCommand(name, tool, args));

  plugins
    .command("remove <name>")
    .description("delete a plugin and its grant")
    .action(async (name) => (await import("./manage.ts")).removeCommand(name));
}
