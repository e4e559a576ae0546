import { readStored, writeStored } from "../hooks/stored.ts";
import type { Notice } from "./notices.ts";

export const SOUND = "notifications.sound";
export const SILENT = { on: false, volume: 50 };

const CLAIMS = "notifications.claims";
const CLAIMS_KEPT = 100;
/** Time for a tab that shows the conversation to mark it read, and for rival claims to land. */
const SETTLE_MS = 1000;
const TAB = Math.random();

/** Two notes, in hertz. */
const NOTES: Readonly<Record<Notice["state"], number[]>> = {
  finished: [660, 880],
  waiting: [880, 880],
  failed: [440, 330],
};

/** `volume` is from 0 to 100. */
export function chime(state: Notice["state"], volume: number): void {
  const audio = new AudioContext();
  for (const [index, frequency] of NOTES[state].entries()) {
    const start = index * 0.16;
    const tone = new OscillatorNode(audio, { frequency });
    const level = new GainNode(audio, { gain: 0 });
    // Squared, since the ear hears ratios.
    level.gain.setTargetAtTime(0.5 * (volume / 100) ** 2, start, 0.004).setTargetAtTime(0, start + 0.03, 0.07);
    tone.connect(level).connect(audio.destination);
    tone.start(start);
  }
  setTimeout(() => audio.close(), 1500);
}

/**
 * Of all the tabs that find the same news, the last to claim it plays. Web Locks would be plainer, but a console that is
 * reached without TLS has none.
 */
export function announce(news: readonly Notice[], isStillUnread: (notice: Notice) => boolean): void {
  const { on, volume } = readStored(SOUND, SILENT);
  // A browser keeps a tab silent until it has been used, so this one would take the claim and waste it.
  if (!on || !navigator.userActivation.hasBeenActive) return;
  const claims = (): Map<string, number> => new Map(readStored<[string, number][]>(CLAIMS, []));
  const nameOf = ({ conversation, key, at }: Notice): string => `${conversation.id} ${key} ${at}`;
  const before = claims();
  const free = news.filter((notice) => !before.has(nameOf(notice)));
  if (free.length === 0) return;
  writeStored(CLAIMS, [...before, ...free.map((notice) => [nameOf(notice), TAB])].slice(-CLAIMS_KEPT));
  setTimeout(() => {
    const won = free.find((notice) => claims().get(nameOf(notice)) === TAB && isStillUnread(notice));
    if (won) chime(won.state, volume);
  }, SETTLE_MS);
}
