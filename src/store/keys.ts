import { hash, randomBytes } from "node:crypto";
import type { Database } from "./database.ts";

/** Each includes those before it. */
export const SCOPES = ["read", "run", "admin"] as const;

export type KeyScope = (typeof SCOPES)[number];

export interface NamedKey {
  name: string;
  scope: KeyScope;
  createdAt: number;
}

const COLUMNS = 'name, scope, created_at AS "createdAt"';

/** In a form that the masker knows for a credential, so one that is pasted somewhere is not shown again. */
export const newSecret = (): string => `sk-ocdt-${randomBytes(24).toString("hex")}`;

/** The debug service's named keys. Only their hashes are stored. */
export class Keys {
  constructor(private readonly database: Database) {}

  /** Resolves with the secret, or with nothing if the name is taken. */
  add(name: string, scope: KeyScope): Promise<string | undefined> {
    const secret = newSecret();
    return this.database.transact("flush", async (sql) => {
      const added = await sql.run(
        "INSERT INTO keys (name, scope, digest, created_at) VALUES (?, ?, ?, ?) ON CONFLICT (name) DO NOTHING",
        ...[name, scope, hash("sha256", secret), Date.now()],
      );
      return added > 0 ? secret : undefined;
    });
  }

  list(): Promise<NamedKey[]> {
    return this.database.transact("read", (sql) => sql.all(`SELECT ${COLUMNS} FROM keys ORDER BY name`));
  }

  find(secret: string): Promise<NamedKey | undefined> {
    return this.database.transact("read", (sql) =>
      sql.get(`SELECT ${COLUMNS} FROM keys WHERE digest = ?`, hash("sha256", secret)),
    );
  }

  revoke(name: string): Promise<boolean> {
    return this.database.transact("flush", async (sql) => (await sql.run("DELETE FROM keys WHERE name = ?", name)) > 0);
  }
}
