import type { Access, Folders } from "./access.ts";

/** Checks a path and runs a change on the real file behind it. */
export type Writer = (
  path: string,
  root: string,
  folders: Folders,
  change: (target: string) => Promise<void>,
) => Promise<void>;

/** Conversations share a workspace, and an edit reads before it writes. Changes take turns so that none is lost between. */
export function writerWithin(access: Access): Writer {
  let last: Promise<unknown> = Promise.resolve();
  return (path, root, folders, change) => {
    const inTurn = (target: string): Promise<void> => {
      const done = last.then(() => change(target));
      last = done.catch(() => {});
      return done;
    };
    return access.file(path, root, inTurn, folders);
  };
}
