import { inStore } from "./gateway.mjs";

/** Copies a table's `rows`, with the columns in `changes` worked out anew. `:copy` counts the copies from 1. */
function copier(db, table, rows, changes) {
  const columns = db
    .prepare("SELECT name FROM pragma_table_info(?)")
    .all(table)
    .map(({ name }) => name);
  const values = columns.map((column) => changes[column] ?? `${table}."${column}"`);
  return db.prepare(`INSERT INTO ${table} ("${columns.join('", "')}") SELECT ${values} FROM ${rows}`);
}

/**
 * Fills a store to `total` runs with copies of its live ones, each under a new id and with events, text and deliveries
 * of its own. Making them all through the gateway would take far too long. Forks are not copied, so they stay the
 * oldest runs, where a search from the newest finds them last. Nor are the first `keepUnique` runs.
 * With `shareText` the copies stay in their originals' conversations, which takes far less time and disk.
 */
export function fillWithCopies(home, total, { keepUnique = 0, shareText = false } = {}) {
  inStore(home, (db) => {
    const number = (query) => Object.values(db.prepare(query).get())[0];
    const [runs, conversations, outbox] = [
      "max(number) FROM runs",
      "max(id) FROM conversations",
      "max(id) FROM outbox",
    ].map((what) => number(`SELECT ${what}`));
    const originals = `runs WHERE number > ${keepUnique} AND number <= ${runs} AND mode = 'live'`;
    const live = number(`SELECT count(*) FROM ${originals}`);
    db.exec("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000");
    db.exec("CREATE TEMP TABLE batch (old_number INTEGER PRIMARY KEY, old_id TEXT, new_id TEXT)");
    const choose = db.prepare(
      `INSERT INTO batch SELECT number, id, 'run-' || lower(hex(randomblob(8))) FROM ${originals} ORDER BY number DESC LIMIT ?`,
    );
    const conversation = `conversation + :copy * ${shareText ? 0 : conversations}`;
    const sent = "batch CROSS JOIN outbox ON outbox.run = old_id";
    const ofText = [
      copier(db, "conversations", `conversations WHERE id <= ${conversations}`, {
        id: `id + :copy * ${conversations}`,
        key: "key || '-' || :copy",
      }),
      copier(db, "chunks", `chunks WHERE conversation <= ${conversations}`, { conversation }),
    ];
    const copiers = [
      ...(shareText ? [] : ofText),
      copier(db, "runs", "batch CROSS JOIN runs ON number = old_number", {
        number: `number + :copy * ${runs}`,
        id: "new_id",
        conversation,
      }),
      ...["events", "run_words"].map((table) =>
        copier(db, table, `batch CROSS JOIN ${table} ON run = old_number`, { run: `run + :copy * ${runs}` }),
      ),
      copier(db, "outbox_parts", `${sent} JOIN outbox_parts ON outbox = outbox.id`, {
        outbox: `outbox + :copy * ${outbox}`,
      }),
      copier(db, "outbox", sent, { id: `id + :copy * ${outbox}`, run: "new_id", conversation }),
    ];
    // The copy that is not whole comes first, so that the newest runs are the same as the original's.
    for (let left = total - runs, copy = 1; left > 0; copy++) {
      db.exec("BEGIN; DELETE FROM batch");
      left -= Number(choose.run(left % live || live).changes);
      for (const statement of copiers) statement.run({ copy });
      db.exec("COMMIT");
    }
  });
}
