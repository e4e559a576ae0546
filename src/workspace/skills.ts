import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expanded } from "../config/files.ts";
import type { Env } from "../config/secrets.ts";
import { clip } from "../text/clip.ts";
import { withFrontMatter } from "./front-matter.ts";
import { type FileReader, stampOf } from "./reader.ts";

export interface Skill {
  name: string;
  description: string;
  /** The path of its SKILL.md. */
  location: string;
  source: "workspace" | "global" | "builtin";
  body: string;
}

export type SharedSkills = Readonly<Record<"global" | "builtin", string>>;

export function sharedSkills(home: string, env: Env): SharedSkills {
  return { global: join(home, "skills"), builtin: expanded(env.PICOCLAW_BUILTIN_SKILLS ?? "skills") };
}

const MAX_DESCRIPTION_LENGTH = 1024;

const isName = (name: unknown): name is string =>
  typeof name === "string" && /^[\p{L}\p{N}][\p{L}\p{N}_-]{0,63}$/u.test(name);

async function parsed(text: string, location: string, source: Skill["source"]): Promise<Skill> {
  const { fields, body } = await withFrontMatter(text);
  // A description with a colon in it is not YAML, and is common all the same.
  const field = (key: string): unknown =>
    fields[key] ?? new RegExp(`^${key}:(.+)`, "m").exec(text.slice(0, -body.length || undefined))?.[1]?.trim();
  const name = [field("name"), /^# +(.+)/.exec(body)?.[1]?.trim(), basename(dirname(location))].find(isName);
  if (!name) throw new Error("It needs a name of up to 64 letters, digits and hyphens.");
  const opening = body.replace(/^#.*$/gm, "").trim().split("\n\n", 1)[0];
  const description = String(field("description") || opening)
    .replace(/\s+/g, " ")
    .trim();
  return { name, description: clip(description, MAX_DESCRIPTION_LENGTH), location, source, body };
}

function foldersIn(folder: string): string[] {
  try {
    return stampOf(folder) ? readdirSync(folder).sort() : [];
  } catch {
    return [];
  }
}

/** Of two with one name, the workspace's beats the global one, which beats the built-in one. */
export async function skillsOf(reader: FileReader, workspace: string, shared: SharedSkills): Promise<Skill[]> {
  const places = [
    ["workspace", join(workspace, "skills"), workspace],
    ["global", shared.global, shared.global],
    ["builtin", shared.builtin, shared.builtin],
  ] as const;
  const found = await Promise.all(
    places.flatMap(([source, folder, root]) =>
      foldersIn(folder).map((name) => {
        const location = join(folder, name, "SKILL.md");
        return reader.read(location, root, (text) => parsed(text, location, source));
      }),
    ),
  );
  const skills = new Map<string, Skill>();
  for (const skill of found) {
    if (!skill || skill instanceof Error) continue;
    // Two of one source can share a heading, and neither is meant to replace the other.
    const twin = skills.get(skill.name.toLowerCase())?.source === skill.source;
    const name = twin ? basename(dirname(skill.location)) : skill.name;
    if (!skills.has(name.toLowerCase())) skills.set(name.toLowerCase(), { ...skill, name });
  }
  return [...skills.values()];
}
