import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { listOf, text as textFormat } from "../config/formats.ts";
import { firstCodePoints } from "../text/clip.ts";
import { withFrontMatter } from "./front-matter.ts";
import { FileReader, type ReaderOptions } from "./reader.ts";
import { type SharedSkills, type Skill, skillsOf } from "./skills.ts";

/** A file as it goes into the prompt. */
export interface Page {
  /** Relative to the workspace. */
  file: string;
  text: string;
}

/** AGENT.md, or the older files that it replaces. */
export interface Instructions {
  pages: Page[];
  description?: string;
  model?: string;
  /** Absent allows all, and likewise `mcpServers`. */
  tools?: string[];
  mcpServers?: string[];
  skills: string[];
}

/** One file must not crowd the conversation out of the window. */
const MAX_PAGE_LENGTH = 50_000;

const DAILY_NOTES = 3;

const TASKS_FOLLOW = "Add your heartbeat tasks below this line:";

export function bounded(text: string): string {
  const kept = firstCodePoints(text, MAX_PAGE_LENGTH);
  return kept.length < text.length ? `${kept}\n\n[The file goes on. Read the rest with read_file.]` : text;
}

/** A key with no value, or with a wrong one, allows nothing: whoever wrote it meant a limit. */
function allowList(value: unknown): string[] | undefined {
  return value === undefined ? undefined : (listOf(textFormat, "").read(value, typeof value === "string") ?? []);
}

function dailyNote(daysAgo: number): string {
  const date = new Date();
  date.setDate(date.getDate() - daysAgo);
  const [month, day] = [date.getMonth() + 1, date.getDate()].map((number) => String(number).padStart(2, "0"));
  return `memory/${date.getFullYear()}${month}/${date.getFullYear()}${month}${day}.md`;
}

/** An agent's folder, as it is at this moment. */
export class Workspace {
  readonly #reader: FileReader;

  constructor(
    readonly root: string,
    private readonly shared: SharedSkills,
    private readonly options: ReaderOptions,
  ) {
    this.#reader = new FileReader(options);
  }

  async instructions(): Promise<Instructions> {
    const path = join(this.root, "AGENT.md");
    const found = await this.#reader.read(path, this.root, async (text): Promise<Instructions> => {
      const { fields, body, problem } = await withFrontMatter(text);
      if (problem) this.options.warn(`The front matter of ${path} ${problem}, so the agent gets no tools.`);
      return {
        pages: body ? [{ file: "AGENT.md", text: bounded(body) }] : [],
        description: textFormat.read(fields.description, false),
        model: textFormat.read(fields.model, false),
        tools: problem ? [] : allowList(fields.tools),
        mcpServers: allowList(fields.mcpServers),
        skills: allowList(fields.skills) ?? [],
      };
    });
    if (found instanceof Error) return { pages: [unreadable("AGENT.md", found)], tools: [], skills: [] };
    return found ?? { pages: await this.pages("AGENTS.md", "IDENTITY.md"), skills: [] };
  }

  /** Other instructions that a replay may try. A copy of AGENT.md will do: its front matter is passed over. */
  async promptVersion(version: string): Promise<Page[]> {
    const file = `prompts/${version}.md`;
    const text = await this.#reader.read(
      join(this.root, file),
      this.root,
      async (whole) => (await withFrontMatter(whole)).body,
    );
    if (text instanceof Error) throw new Error(`${file} cannot be read. ${text.message}`);
    return text === undefined ? [] : [{ file, text: bounded(text) }];
  }

  async promptVersions(): Promise<string[]> {
    const files = await readdir(join(this.root, "prompts")).catch(() => []);
    return files.flatMap((file) => /^([^.].*)\.md$/.exec(file)?.[1] ?? []).sort();
  }

  /** Those that exist and are not empty. */
  async pages(...files: string[]): Promise<Page[]> {
    const pages: Page[] = [];
    for (const file of files) {
      const text = await this.#reader.read(join(this.root, file), this.root, (whole) => bounded(whole.trim()));
      if (text) pages.push(text instanceof Error ? unreadable(file, text) : { file, text });
    }
    return pages;
  }

  memory(): Promise<Page[]> {
    return this.pages(
      "memory/MEMORY.md",
      ...Array.from({ length: DAILY_NOTES }, (_, index) => dailyNote(DAILY_NOTES - 1 - index)),
    );
  }

  skills(): Promise<Skill[]> {
    return skillsOf(this.#reader, this.root, this.shared);
  }

  /** HEARTBEAT.md, if it holds any task. */
  async heartbeat(): Promise<string | undefined> {
    const text = await this.#reader.read(join(this.root, "HEARTBEAT.md"), this.root, bounded);
    return typeof text === "string" && text.split(TASKS_FOLLOW).at(-1)?.trim() ? text : undefined;
  }
}

function unreadable(file: string, { message }: Error): Page {
  return { file, text: `(This file cannot be read. ${message})` };
}
