import type { Command } from "commander";

const collect = (value: string, before: string[] = []): string[] => [...before, value];

export function addMcpCommands(program: Command): void {
  const mcp = program.command("mcp").description("manage the MCP servers that give the agent further tools");
  const timeout = ["--timeout <time>", "how long to wait for a server, such as 30s"] as const;

  mcp
    .command("add <name> <command-or-url> [args...]")
    .description("save a server in the config, and switch MCP on")
    .option("-t, --transport <type>", "stdio, http or sse (default: http for a URL, else stdio)")
    .option("-e, --env <NAME=value>", "a variable for its process; may be repeated", collect)
    .option("--env-file <path>", "a file of further variables")
    .option("-H, --header <Name: value>", "a header for its requests; may be repeated", collect)
    .option("-f, --force", "replace a server of the same name")
    .option("--deferred", "hide its tools until a search finds them, if discovery is on")
    .option("--no-deferred", "offer its tools although discovery is on")
    .showHelpAfterError("Put -- before a command that has options of its own: picoclaw mcp add NAME -- npx -y PACKAGE")
    .action(async (name, target, args, flags) => (await import("./add.ts")).addCommand(name, target, args, flags));

  mcp
    .command("list")
    .description("show the configured servers")
    .option("--status", "connect to those that are enabled")
    .option(...timeout, "5s")
    .action(async (flags) => (await import("./inspect.ts")).listCommand(flags));

  mcp
    .command("show <name>")
    .description("show a server's settings and tools")
    .option(...timeout, "10s")
    .action(async (name, flags) => (await import("./inspect.ts")).showCommand(name, flags));

  mcp
    .command("test <name>")
    .description("try to connect to a server")
    .option(...timeout, "5s")
    .action(async (name, flags) => (await import("./inspect.ts")).testCommand(name, flags));

  mcp
    .command("remove <name>")
    .description("take a server out of the config")
    .action(async (name) => (await import("./change.ts")).removeCommand(name));

  mcp
    .command("edit")
    .description("open the config in $VISUAL or $EDITOR, then check it")
    .action(async () => (await import("./change.ts")).editCommand());
}
