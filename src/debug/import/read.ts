import type { ImportResult } from "../../client/types.ts";
import { Refusal } from "../refusal.ts";
import type { ImportedRun } from "./draft.ts";
import { isSessionLine, readSessions } from "./openclaw/session.ts";
import { isTrajectoryLine, readTrajectories } from "./openclaw/trajectory.ts";
import { isExportLine, readExports } from "./own/exports.ts";
import { isPicoClawLine, readPicoClaw } from "./picoclaw.ts";
import { type ForeignSession, runsOf } from "./runs.ts";
import { type Line, Source } from "./source.ts";

/** The runs of one session or export. They are made as they are taken, since a long session's would fill the memory. */
type Batch = Iterable<ImportedRun>;

const foreign =
  (read: (source: Source) => ForeignSession[]) =>
  (source: Source): Batch[] => {
    const sessions = read(source).filter(({ turns }) => turns.length > 0);
    return sessions.map((session) => runsOf(session, source.damaged[0]?.line ?? Number.POSITIVE_INFINITY));
  };

const FORMATS: readonly { name: string; has(line: Line): boolean; read(source: Source): Batch[] }[] = [
  { name: "export", has: isExportLine, read: readExports },
  { name: "OpenClaw trajectory", has: isTrajectoryLine, read: foreign(readTrajectories) },
  { name: "OpenClaw session", has: isSessionLine, read: foreign(readSessions) },
  { name: "PicoClaw session", has: isPicoClawLine, read: foreign(readPicoClaw) },
];

/** Refuses a text that holds no run. */
export async function readRuns(
  text: string,
  redact: (text: string) => string,
): Promise<{ batches: Batch[]; damaged: ImportResult["damaged"] }> {
  if (!text.trim()) throw new Refusal("invalid", "The file is empty.");
  const source = await Source.read(text, redact);
  const formatOf = (line: Line) => FORMATS.find(({ has }) => has(line));
  // Any line will do, since the header may be the damaged one.
  const telling = source.lines.find(formatOf);
  const format = telling && formatOf(telling);
  const batches = format?.read(source) ?? [];
  const { damaged } = source;
  if (batches.length > 0) return { batches, damaged };
  const hint = damaged[0] ? ` Line ${damaged[0].line}: ${damaged[0].reason}.` : "";
  if (format) throw new Refusal("invalid", `The ${format.name} holds no turn to import.${hint}`);
  throw new Refusal(
    "invalid",
    "The file is not an OpenClaw session or trajectory, a PicoClaw session or an export of ocdb. " +
      `Each is UTF-8 text with one JSON object a line.${hint}`,
  );
}
