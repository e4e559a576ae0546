import { useLayoutEffect, useMemo, useReducer, useRef } from "preact/hooks";
import type { Conversation, ConversationChanges, PlaygroundMode, Question } from "../../client/playground-types.ts";
import { useLatest } from "../hooks/listener.ts";
import { useLive } from "../hooks/live.ts";
import { type Loaded, useLoad } from "../hooks/load.ts";
import { pathOf, useRoute } from "../shell/router.tsx";
import { useSession } from "../shell/session.tsx";
import { ThreadState } from "./thread-state.ts";

export type SettingChanges = ConversationChanges["settings"];

export interface Playground {
  mode: PlaygroundMode;
  thread: ThreadState;
  conversations: Loaded<Conversation[]>;
  lost: boolean;
  create(): Promise<void>;
  configure(changes: SettingChanges): Promise<void>;
  ask(question: Question): Promise<void>;
  /** Does something to the conversation, and resolves once the page shows what came of it. */
  change(work: (id: string) => Promise<unknown>): Promise<void>;
}

export const titleOf = ({ title }: Conversation): string => title || "New conversation";

/** Without `id`, the conversation is made with the first thing that is done to it. */
export function usePlayground(mode: PlaygroundMode, id: string | undefined): Playground {
  const { playground: api } = useSession().api;
  const { go } = useRoute();
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const thread = useMemo(() => new ThreadState(api, id), [api, id, mode]);
  const shown = useLatest(thread);
  const conversations = useLoad(async () => (await api.list(mode)).conversations, [mode]);
  const queue = useRef<Promise<unknown>>(Promise.resolve());
  const made = useMemo((): { id?: string } => ({ id }), [thread]);

  useLayoutEffect(() => {
    thread.onChange = () => redraw(undefined);
    thread.reload();
  }, [thread]);
  const lost = useLive({
    open: (signal) => api.events(signal),
    catchUp() {
      thread.reload();
      conversations.reload();
    },
    on(event) {
      thread.heard(event);
      if (event.type === "changed") conversations.reload();
    },
  });

  async function open(replace: boolean): Promise<string> {
    const { conversation } = await api.create(mode);
    go(pathOf("playground", mode, conversation.id) + location.search, { replace });
    return conversation.id;
  }

  // In order, so that a message goes out with the settings that were changed just before it.
  function change(work: (id: string) => Promise<unknown>): Promise<void> {
    const done = queue.current.then(async () => {
      made.id ??= await open(true);
      await work(made.id).finally(() => shown.current.reload());
    });
    queue.current = done.catch(() => {});
    return done;
  }

  return {
    ...{ mode, thread, conversations, lost, change },
    async create() {
      const unused = thread.conversation && !thread.conversation.title && thread.exchanges.length === 0;
      if (!unused) await open(false);
    },
    configure: (settings) => change((own) => api.change(own, { settings })),
    ask: (question) => change((own) => api.ask(own, question)),
  };
}
