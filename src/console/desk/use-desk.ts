import { createContext } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { OpenRequest, WorkspaceFile, WorkspaceFiles } from "../../client/desk-types.ts";
import { MAX_FILE_BYTES } from "../../client/limits.ts";
import { formatSize } from "../../text/amounts.ts";
import { messageOf } from "../../text/errors.ts";
import { type Loaded, useLoad } from "../hooks/load.ts";
import type { Playground } from "../playground/use-playground.ts";
import { useRoute } from "../shell/router.tsx";
import { useSession } from "../shell/session.tsx";

/** What Agent mode has besides the messages. */
export interface Desk {
  playground: Playground;
  files: Loaded<WorkspaceFiles>;
  requests: readonly OpenRequest[];
  uploading: boolean;
  /** Resolves with the paths of those that arrived, and a sentence on each that did not. */
  upload(files: readonly File[]): Promise<{ paths: string[]; refusals: string[] }>;
  read(file: WorkspaceFile): Promise<Blob>;
  preview(path: string): void;
  /** Puts these in the message that is being written. */
  mention(paths: readonly string[]): void;
}

/** Undefined in Chat mode. */
export const DeskContext = createContext<Desk | undefined>(undefined);

/** The type under which a file of the workspace is dragged. */
export const DRAGGED_PATH = "application/x-picoclaw-path";

export function useDesk(playground: Playground): Desk | undefined {
  const { playground: api } = useSession().api;
  const { set } = useRoute();
  const [uploads, setUploads] = useState(0);
  const { mode, thread } = playground;
  const id = mode === "agent" ? thread.id : undefined;
  const files = useLoad(async () => (id ? api.listFiles(id) : { files: [], complete: true }), [id]);
  const requests = useLoad(async () => (id ? (await api.getRequests(id)).requests : []), [id]);
  useEffect(() => {
    files.reload();
    requests.reload();
  }, [thread.revision]);

  async function upload(chosen: readonly File[]): ReturnType<Desk["upload"]> {
    const [paths, refusals]: [string[], string[]] = [[], []];
    setUploads((count) => count + 1);
    for (const file of chosen) {
      try {
        if (file.size > MAX_FILE_BYTES) throw new Error(`It is larger than ${formatSize(MAX_FILE_BYTES)}.`);
        // A folder that is dropped looks like a file until it is read.
        await file.slice(0, 1).arrayBuffer();
        await playground.change(async (own) => paths.push((await api.uploadFile(own, file.name, file)).file.path));
      } catch (error) {
        const cause = error instanceof DOMException ? "It is a folder, or cannot be read." : messageOf(error);
        refusals.push(`${file.name} was not uploaded. ${cause}`);
      }
    }
    setUploads((count) => count - 1);
    return { paths, refusals };
  }

  if (mode !== "agent") return undefined;
  return {
    ...{ playground, files, upload },
    requests: requests.value ?? [],
    uploading: uploads > 0,
    read: ({ path }) => api.getFile(id ?? "", path),
    preview: (file) => set({ file }, { replace: true }),
    mention(paths) {
      const { text } = thread.unsent;
      const gap = /\S$/.test(text) && paths.length > 0 ? " " : "";
      playground.compose({ text: text + gap + paths.map((path) => `\`${path}\` `).join("") });
    },
  };
}
