import { escapeControls } from "../text/controls.ts";

export const LOG_FORMATS = ["text", "json"] as const;
export type LogFormat = (typeof LOG_FORMATS)[number];

interface Entry {
  time: number;
  level: string;
  component: string;
  msg: string;
}

function fieldText(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(fieldText).join(", ")}]`;
  return typeof value === "string" ? value : JSON.stringify(value);
}

function asText(line: string): string {
  const { time, level, component, msg, ...fields }: Entry = JSON.parse(line);
  const clock = new Date(time).toTimeString().slice(0, 8);
  const pairs = Object.entries(fields).map(([name, value]) => `${name}=${fieldText(value)}`);
  return `[${clock}] [${level.toUpperCase()}] ${component}: ${msg}${pairs.length ? ` {${pairs.join(", ")}}` : ""}`;
}

/** Turns one of pino's lines into what is printed. JSON needs escaping too: it lets C1 controls through. */
export function lineFormatter(format: LogFormat): (line: string) => string {
  return (line) => `${escapeControls(format === "text" ? asText(line) : line.trimEnd())}\n`;
}
