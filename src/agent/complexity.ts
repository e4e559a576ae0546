import { callsOf, type InboundFile, type Message } from "../run/messages.ts";

const MEDIA = /data:(image|audio|video)\/|\.(jpe?g|png|gif|webp|bmp|mp3|wav|ogg|m4a|flac|mp4|avi|mov|webm)/i;
const WIDE = /[\u2e80-\u9fff\uf900-\ufaff\uac00-\ud7af]/g;

/** PicoClaw's score, from 0 to 1, so that a threshold tuned there means the same here. */
export function complexity(text: string, files: readonly InboundFile[], history: readonly Message[]): number {
  if (MEDIA.test(text) || files.some(({ kind, name }) => kind !== "file" || MEDIA.test(name))) return 1;
  const wide = text.match(WIDE)?.length ?? 0;
  const tokens = wide + Math.floor(([...text].length - wide) / 4);
  const calls = history.slice(-6).flatMap((message) => (message.role === "assistant" ? callsOf(message) : [])).length;
  // In hundredths, since 0.25 + 0.1 must reach a threshold of 0.35.
  const points = [
    tokens > 200 ? 35 : tokens > 50 ? 15 : 0,
    text.split("```").length > 2 ? 40 : 0,
    calls > 3 ? 25 : calls > 0 ? 10 : 0,
    history.length > 10 ? 10 : 0,
  ];
  return (
    Math.min(
      100,
      points.reduce((sum, each) => sum + each),
    ) / 100
  );
}
