import { join } from "node:path";
import type { Config } from "../config/schema.ts";
import { type Backend, openSqlite, type Store, storeOn } from "../store/store.ts";

interface Place {
  home: string;
  config: Pick<Config, "store">;
}

export const dataFolder = ({ home }: Pick<Place, "home">): string => join(home, "data");

/** Undefined if another process has that seat. In a `crowd`, any number of them may sit under one name. */
export async function openBackend(place: Place, seat: string, crowd = false): Promise<Backend | undefined> {
  const { url } = place.config.store;
  if (!url) return openSqlite(dataFolder(place), seat);
  return (await import("../store/postgres/open.ts")).openPostgres(url, crowd ? undefined : seat);
}

/** For a short command, which may run beside a gateway. */
export async function withStore<Result>(
  place: Place,
  command: string,
  use: (store: Store, backend: Backend) => Promise<Result>,
): Promise<Result> {
  const backend = await openBackend(place, command);
  if (!backend) throw new Error(`Another picoclaw ${command} command is running. Try again.`);
  const store = storeOn(backend);
  return use(store, backend).finally(() => store.close());
}
