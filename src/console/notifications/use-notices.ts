import { useLayoutEffect, useRef } from "preact/hooks";
import { useListener } from "../hooks/listener.ts";
import { streams, useHidden } from "../hooks/live.ts";
import { useLoad } from "../hooks/load.ts";
import { readStored, useStored } from "../hooks/stored.ts";
import { useRoute } from "../shell/router.tsx";
import { useSession } from "../shell/session.tsx";
import { isUnread, type Marks, type Notice, noticesOf, pruned, withRead } from "./notices.ts";
import { announce } from "./sound.ts";

const MARKS = "notifications.read";
const POLL_MS = 4000;
const REST_MS = 200;

/** As they are this moment, which another tab may have changed since the last render. */
const storedMarks = (): Marks | null => readStored<Marks | null>(MARKS, null);

interface Notices {
  all: Notice[];
  unread: Notice[];
  error?: unknown;
  reload(): void;
  markRead(notices: readonly Notice[]): void;
}

/** It polls, since it matters most in a hidden tab, which must not hold a stream. */
export function useNotices(): Notices {
  const { api } = useSession();
  const [section, mode, id] = useRoute().parts;
  const hidden = useHidden();
  const watched = !hidden && section === "playground" && mode === "agent" ? id : undefined;
  const [marks, setMarks] = useStored<Marks | null>(MARKS, null);
  const { value, error, reload } = useLoad(
    async () => (await api.playground.list("agent")).conversations,
    [api],
    () => REST_MS,
  );
  const all = noticesOf(value ?? []);
  const markRead = (notices: readonly Notice[]): void => setMarks(withRead(storedMarks() ?? {}, notices));

  // Set after each answer: in a hidden tab, Chrome slows an interval down to once a minute.
  useLayoutEffect(() => {
    const timer = setTimeout(reload, POLL_MS);
    return () => clearTimeout(timer);
  }, [value, error]);
  useListener(document, "visibilitychange", reload);
  useListener(streams, "change", () => watched && reload());

  const known = useRef<Notice[] | undefined>(undefined);
  useLayoutEffect(() => {
    if (!value) return;
    // On a browser's first visit, what has ended is old news.
    const ended = all.filter(({ state }) => state !== "waiting");
    setMarks(pruned(storedMarks() ?? withRead({}, ended), value));
    const before = withRead({}, known.current ?? all);
    known.current = all;
    announce(
      all.filter((notice) => isUnread(notice, before)),
      (notice) => isUnread(notice, storedMarks() ?? {}),
    );
  }, [value]);
  useLayoutEffect(() => {
    const shown = all.filter(({ conversation }) => conversation.id === watched);
    if (shown.length > 0) markRead(shown);
  }, [value, watched]);

  return { all, unread: marks ? all.filter((notice) => isUnread(notice, marks)) : [], error, reload, markRead };
}
