import { pino } from "pino";
import { clip } from "../text/clip.ts";
import { mapLeaves } from "../text/json.ts";
import type { Masker } from "../text/mask.ts";
import { type LogFormat, lineFormatter } from "./format.ts";

export const LOG_LEVELS = ["debug", "info", "warn", "error", "fatal"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export type Fields = Record<string, unknown>;

export interface Logger {
  /** For callers whose fields are costly to work out. */
  enabled(level: LogLevel): boolean;
  debug(message: string, fields?: Fields): void;
  info(message: string, fields?: Fields): void;
  warn(message: string, fields?: Fields): void;
  error(message: string, fields?: Fields): void;
  /** The same log under another component's name. */
  for(component: string): Logger;
}

export interface RootLogger extends Logger {
  setLevel(level: LogLevel): void;
}

export interface LogOptions {
  level: LogLevel;
  format: LogFormat;
  /** False keeps strings whole, in DEBUG entries only. */
  truncate: boolean;
  masker: Masker;
  write(line: string): void;
}

export const LOGGED_STRING_LENGTH = 200;
const PREVIEW_LENGTH = 500;

/** Every entry passes through here, so no caller can forget to mask. A `…_json` field is logged as JSON text. */
export function createLogger({ level, format, truncate, masker, write }: LogOptions): RootLogger {
  const formatLine = lineFormatter(format);
  const sink = pino(
    { level, base: undefined, formatters: { level: (label) => ({ level: label }) } },
    { write: (line) => write(formatLine(line)) },
  );

  function shown(name: string, value: unknown, whole: boolean): unknown {
    const max = name === "preview" ? PREVIEW_LENGTH : LOGGED_STRING_LENGTH;
    const safe = mapLeaves(value, (leaf) => {
      if (typeof leaf !== "string") return leaf;
      return whole ? masker.text(leaf) : clip(masker.text(leaf), max);
    });
    return name.endsWith("_json") ? JSON.stringify(safe) : safe;
  }

  function loggerFor(component: string): Logger {
    const at =
      (entryLevel: LogLevel) =>
      (message: string, fields: Fields = {}): void => {
        if (!sink.isLevelEnabled(entryLevel)) return;
        const whole = !truncate && entryLevel === "debug";
        const entries = Object.entries(fields).map(([name, value]) => [name, shown(name, value, whole)]);
        sink[entryLevel]({ component, ...Object.fromEntries(entries) }, masker.prose(message));
      };
    return {
      enabled: (entryLevel) => sink.isLevelEnabled(entryLevel),
      debug: at("debug"),
      info: at("info"),
      warn: at("warn"),
      error: at("error"),
      for: loggerFor,
    };
  }
  return {
    ...loggerFor("gateway"),
    setLevel(next) {
      sink.level = next;
    },
  };
}
