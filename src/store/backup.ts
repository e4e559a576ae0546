import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { type Counts, copyStore, type End } from "./copy.ts";
import { migrate } from "./migrations.ts";
import { SqliteDatabase } from "./sqlite.ts";

async function fill(database: SqliteDatabase, from: End): Promise<Counts> {
  await migrate(database);
  const counts = await copyStore(from, { database, kind: "sqlite" });
  // Until then the rows are in a side file, which does not go along.
  if (!(await database.emptyLog())) throw new Error("another program has opened it");
  return counts;
}

/** Writes a store, while it is in use, to a new SQLite file. The file gets its name only once it is whole. */
export async function backUp(from: End, path: string): Promise<Counts> {
  if (existsSync(path)) throw new Error("it exists already");
  const draft = `${path}.${randomUUID().slice(0, 8)}.partial`;
  try {
    const database = new SqliteDatabase(draft);
    const counts = await fill(database, from).finally(() => database.close());
    await rename(draft, path);
    return counts;
  } finally {
    await Promise.all(["", "-wal", "-shm"].map((end) => rm(draft + end, { force: true })));
  }
}
