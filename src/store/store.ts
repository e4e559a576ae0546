import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../text/errors.ts";
import { Approvals } from "./approvals.ts";
import { Commands } from "./commands.ts";
import { Conversations } from "./conversations.ts";
import { Imports } from "./imports.ts";
import { Inbox } from "./inbox.ts";
import { Jobs } from "./jobs.ts";
import { Journal } from "./journal.ts";
import { Keys } from "./keys.ts";
import { migrate } from "./migrations.ts";
import { Notes } from "./notes.ts";
import { Outbox } from "./outbox.ts";
import { Pairings } from "./pairings.ts";
import { ProgressMessages } from "./progress-messages.ts";
import { Retention } from "./retention.ts";
import { Spending } from "./spending.ts";
import { SqliteDatabase, tryLock } from "./sqlite.ts";
import { Summaries } from "./summaries.ts";
import { Tasks } from "./tasks.ts";
import { Traces } from "./traces.ts";

/** Whole operations only: no transaction is ever open outside this folder. */
export interface Store {
  inbox: Inbox;
  conversations: Conversations;
  journal: Journal;
  outbox: Outbox;
  progressMessages: ProgressMessages;
  approvals: Approvals;
  commands: Commands;
  pairings: Pairings;
  notes: Notes;
  summaries: Summaries;
  tasks: Tasks;
  jobs: Jobs;
  imports: Imports;
  retention: Retention;
  traces: Traces;
  keys: Keys;
  spending: Spending;
  close(): Promise<void>;
}

/** Several processes may share a folder, each in a seat of its own. Undefined if this seat is taken. */
export async function openStore(folder: string, seat: string): Promise<Store | undefined> {
  const path = join(folder, "picoclaw.db");
  let unlock: (() => void) | undefined;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    unlock = tryLock(join(folder, `${seat}.lock`));
    if (!unlock) return undefined;
    const database = new SqliteDatabase(path);
    await migrate(database);
    return {
      inbox: new Inbox(database),
      conversations: new Conversations(database, seat),
      journal: new Journal(database),
      outbox: new Outbox(database),
      progressMessages: new ProgressMessages(database),
      approvals: new Approvals(database),
      commands: new Commands(database),
      pairings: new Pairings(database),
      notes: new Notes(database),
      summaries: new Summaries(database),
      tasks: new Tasks(database),
      jobs: new Jobs(database),
      imports: new Imports(database),
      retention: new Retention(database),
      traces: new Traces(database),
      keys: new Keys(database),
      spending: new Spending(database),
      close: () => database.close().finally(unlock),
    };
  } catch (error) {
    unlock?.();
    throw new Error(`Cannot open the store ${path}: ${messageOf(error)}.`, { cause: error });
  }
}
