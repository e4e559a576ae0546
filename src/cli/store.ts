import { join } from "node:path";
import { openStore, type Store } from "../store/store.ts";
import type { Setup } from "./setup.ts";

/** For a short command, which may run beside a gateway. */
export async function withStore<Result>(
  { home }: Setup,
  command: string,
  use: (store: Store) => Promise<Result>,
): Promise<Result> {
  const store = await openStore(join(home, "data"), command);
  if (!store) throw new Error(`Another picoclaw ${command} command is running. Try again.`);
  return use(store).finally(() => store.close());
}
