/** A microphone that was forgotten must not stay on. */
const MAX_MS = 10 * 60_000;

/** A browser lends the microphone only to pages on localhost or with TLS. */
export const canRecord = (): boolean => Boolean(navigator.mediaDevices) && "MediaRecorder" in window;

/** Records until `stop` is aborted, and lets go of the microphone whatever happens. */
export async function record(stop: AbortSignal, onStart: () => void): Promise<Blob> {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  try {
    // The browser's question can stay open for any time.
    stop.throwIfAborted();
    const recorder = new MediaRecorder(stream);
    const pieces: Blob[] = [];
    recorder.ondataavailable = ({ data }) => pieces.push(data);
    await new Promise((resolve) => {
      recorder.onstop = resolve;
      recorder.onstart = onStart;
      recorder.start();
      stop.addEventListener("abort", () => recorder.stop());
      const timer = setTimeout(() => recorder.stop(), MAX_MS);
      recorder.addEventListener("stop", () => clearTimeout(timer));
    });
    return new Blob(pieces, { type: recorder.mimeType });
  } finally {
    for (const track of stream.getTracks()) track.stop();
  }
}
