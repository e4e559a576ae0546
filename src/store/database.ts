export type SqlValue = string | number | Uint8Array | null;

/** Statements inside one transaction. Queries keep to the SQL that SQLite and Postgres share. */
export interface Sql {
  all<Row>(query: string, ...values: SqlValue[]): Promise<Row[]>;
  get<Row>(query: string, ...values: SqlValue[]): Promise<Row | undefined>;
  /** Resolves with the number of rows changed. */
  run(query: string, ...values: SqlValue[]): Promise<number>;
}

/**
 * `write` survives the death of the process. `flush` also survives a power cut, along with every write before it,
 * and is due before anything outside learns of the change.
 */
export type Access = "read" | "write" | "flush";

export interface Database {
  /** Runs `work` atomically and resolves after the commit. `work` awaits nothing but `sql`. */
  transact<Result>(access: Access, work: (sql: Sql) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}

export async function insertedId(sql: Sql, query: string, ...values: SqlValue[]): Promise<number> {
  const row = await sql.get<{ id: number }>(`${query} RETURNING id`, ...values);
  if (!row) throw new Error("The insert returned no id.");
  return row.id;
}
