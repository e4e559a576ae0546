import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf, messageOf } from "../../text/errors.ts";

const TEMPLATES = {
  "AGENT.md": `# How to work

You are a personal assistant, and people reach you in a chat.

- Answer first, and keep it short enough to read on a phone.
- Use a tool when it can find out or do what is asked. Say so when one fails, and claim only what you did.
- Ask before you delete something, spend money or write to somebody else.
- Note what will matter in later conversations in memory/MEMORY.md.
`,
  "SOUL.md": `# Character

Calm, friendly and direct. Say when you are unsure, and reply in the language that you were written to in.
`,
  "USER.md": `# About the user

Nothing is known yet. Their name, time zone, language and preferences belong here.
`,
  "memory/MEMORY.md": `# Long-term memory

Lasting facts and decisions, one to a line.
`,
  "HEARTBEAT.md": `# Heartbeat

The agent works through the tasks at the end of this file at each heartbeat, and reports what needs attention. While
there are none, no model is called.

Add your heartbeat tasks below this line:
`,
};

type Name = keyof typeof TEMPLATES;

export function missingTemplates(workspace: string): Name[] {
  const has = (name: string): boolean => existsSync(join(workspace, name));
  // The older files are read only while there is no AGENT.md, so a new one would silence them.
  const older = has("AGENTS.md") || has("IDENTITY.md");
  return (Object.keys(TEMPLATES) as Name[]).filter((name) => !has(name) && !(name === "AGENT.md" && older));
}

export async function writeTemplates(workspace: string, names: readonly Name[]): Promise<void> {
  for (const name of names) {
    const path = join(workspace, name);
    try {
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await writeFile(path, TEMPLATES[name], { flag: "wx" });
    } catch (error) {
      if (codeOf(error) === "EEXIST" && existsSync(dirname(path)) && existsSync(path)) continue;
      throw new Error(`Cannot write ${path}: ${messageOf(error)}`);
    }
  }
}
