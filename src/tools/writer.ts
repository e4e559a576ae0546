import { type Exceptions, locate } from "./fence.ts";
import { explain } from "./files.ts";

/** Checks a path and runs a change on the real file behind it. */
export type Writer = (path: string, root: string, change: (target: string) => Promise<void>) => Promise<void>;

/** Conversations share a workspace, and an edit reads before it writes. Changes take turns so that none is lost between. */
export function writerWithin(exceptions: Exceptions): Writer {
  let last: Promise<unknown> = Promise.resolve();
  return async (path, root, change) => {
    const target = await locate(path, root, exceptions);
    const done = last.then(() => change(target));
    last = done.catch(() => {});
    await done.catch(explain(path));
  };
}
