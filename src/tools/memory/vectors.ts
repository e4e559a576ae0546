import { closeSync, existsSync, mkdirSync, openSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";

/** Vectors can be compared only if these are the same. */
export interface Space {
  /** `<provider>/<id>`, so that renaming an entry changes nothing. */
  model: string;
  size: number;
}

export interface IndexState {
  /** Absent while it is empty. */
  space?: Space;
  passages: number;
  /** What the newest search got from its model. A server can change its size under the same name. */
  seen?: Space;
}

const SCHEMA = `
  PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; PRAGMA auto_vacuum = FULL;
  CREATE TABLE IF NOT EXISTS vectors (folder TEXT, hash TEXT, model TEXT, vector BLOB, PRIMARY KEY (folder, hash));
  CREATE TABLE IF NOT EXISTS seen (id INTEGER PRIMARY KEY, model TEXT, size INTEGER)`;

/** SQLite's codes for a file that is corrupt, and for one that is no database. */
const DAMAGED: readonly unknown[] = [11, 26];

function spaceOf(db: DatabaseSyncInstance): Space | undefined {
  return db.prepare("SELECT model, length(vector) / 4 AS size FROM vectors LIMIT 1").get();
}

/**
 * The vectors of passages, by folder and by the hash of their text. It is a cache, apart from the store so that it can
 * be thrown away. No connection is kept: the gateway, `picoclaw agent` and a rebuild may each use or replace the file.
 */
export class VectorIndex {
  readonly #path: string;

  constructor(home: string) {
    this.#path = join(home, "data", "memory-index.db");
  }

  state(): IndexState {
    if (!existsSync(this.#path)) return { passages: 0 };
    return this.#use((db) => ({
      space: spaceOf(db),
      passages: db.prepare("SELECT count(*) AS count FROM vectors").get().count,
      seen: db.prepare("SELECT model, size FROM seen").get(),
    }));
  }

  saw({ model, size }: Space): void {
    this.#use((db) => db.prepare("REPLACE INTO seen VALUES (0, ?, ?)").run(model, size));
  }

  /** Drops the folder's other vectors, and those of any folder that is gone. */
  keepOnly(folder: string, hashes: readonly string[]): void {
    if (!existsSync(this.#path)) return;
    this.#use((db) => {
      const others = "DELETE FROM vectors WHERE folder = ? AND hash NOT IN (SELECT value FROM json_each(?))";
      db.prepare(others).run(folder, JSON.stringify(hashes));
      for (const row of db.prepare("SELECT DISTINCT folder FROM vectors").all())
        if (!existsSync(row.folder)) db.prepare(others).run(row.folder, "[]");
    });
  }

  /** What `measure` makes of each of the folder's vectors, by hash. They are too many to hold at once. */
  measured(folder: string, { model, size }: Space, measure: (vector: Float32Array) => number): Map<string, number> {
    return this.#use((db) => {
      const query = db.prepare(
        "SELECT hash, vector FROM vectors WHERE folder = ? AND model = ? AND length(vector) = ?",
      );
      const found = new Map<string, number>();
      for (const { hash, vector } of query.iterate(folder, model, size * 4))
        found.set(hash, measure(new Float32Array(new Uint8Array(vector).buffer)));
      return found;
    });
  }

  add(folder: string, { model, size }: Space, vectors: ReadonlyMap<string, Float32Array>): void {
    this.#use((db) => {
      db.exec("BEGIN IMMEDIATE");
      const held = spaceOf(db) ?? { model, size };
      if (held.model !== model || held.size !== size) throw new Error("The index has been rebuilt meanwhile.");
      const insert = db.prepare("REPLACE INTO vectors VALUES (?, ?, ?, ?)");
      for (const [hash, { buffer, byteOffset, byteLength }] of vectors)
        insert.run(folder, hash, model, new Uint8Array(buffer, byteOffset, byteLength));
      db.exec("COMMIT");
    });
  }

  clear(): void {
    for (const suffix of ["", "-journal"]) rmSync(this.#path + suffix, { force: true });
  }

  #use<Result>(work: (db: DatabaseSyncInstance) => Result): Result {
    try {
      return this.#open(work);
    } catch (error) {
      if (!DAMAGED.includes(Object(error).sqliteCode)) throw error;
      this.clear();
      return this.#open(work);
    }
  }

  #open<Result>(work: (db: DatabaseSyncInstance) => Result): Result {
    mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
    // Created by hand so that only its owner can read it.
    closeSync(openSync(this.#path, "a", 0o600));
    const db = new DatabaseSync(this.#path, { timeout: 2000 });
    try {
      db.exec(SCHEMA);
      return work(db);
    } finally {
      db.close();
    }
  }
}
