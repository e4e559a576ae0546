import type { Command } from "commander";

function addCron(program: Command): void {
  const cron = program
    .command("cron")
    .alias("c")
    .description("manage scheduled jobs; a running gateway sees changes at once");
  const actions = () => import("./cron.ts");

  cron
    .command("add")
    .description("schedule a message to the agent, or a command")
    .requiredOption("-n, --name <name>", "a short name")
    .option("-m, --message <text>", "what the agent is told")
    .option("--command <script>", "a shell command, in place of --message")
    .option("-e, --every <seconds>", "run at this interval")
    .option("-c, --cron <expression>", 'run at these times, such as "0 9 * * 1-5"')
    .option("--tz <zone>", "the time zone of --cron (default: the gateway's)")
    .option("--channel <name>", "the channel to report to (default: a member's direct chat)")
    .option("--to <chat>", "the chat's id there, and a thread's after a slash")
    .option("--agent <id>", "the agent to do it")
    .action(async (flags) => (await actions()).addCommand(flags));

  cron
    .command("list")
    .description("show the jobs, and how each last went")
    .option("--json", "print JSON")
    .action(async (flags) => (await actions()).listCommand(flags));

  for (const verb of ["remove", "enable", "disable"] as const)
    cron
      .command(`${verb} <id>`)
      .description(`${verb} a job`)
      .action(async (id) => (await actions()).changeCommand(verb, id));
}

function addSkills(program: Command): void {
  const skills = program.command("skills").description("look at the skills that the agent is told of");
  const agent = ["--agent <id>", "whose skills (default: the default agent's)"] as const;

  skills
    .command("list")
    .description("show each skill's name, source and description")
    .option(...agent)
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./skills.ts")).listCommand(flags));

  skills
    .command("show <name>")
    .description("print a skill")
    .option(...agent)
    .action(async (name, flags) => (await import("./skills.ts")).showCommand(name, flags));
}

export function addWorkspaceCommands(program: Command): void {
  addCron(program);
  addSkills(program);
  program
    .command("import")
    .description("take over PicoClaw's sessions and jobs that came after the first start")
    .action(async () => (await import("./import.ts")).importCommand());
}
