/** What TypeScript's library lacks of Trusted Types. A rule that returns null refuses its text. */
type Rule = (text: string, type: string, sink: string) => string | null;
declare global {
  var trustedTypes: { createPolicy(name: string, rules: Record<string, Rule>): unknown } | undefined;
}

// These run in the model's page, before any of it. They get there as text, so they can use nothing from around them.

/**
 * No content security policy stops WebRTC, so its constructor goes. A frame with markup of its own would have a new
 * one, so every way from a string to such a frame is refused. The host has seen to the page's first markup.
 */
export function disarm(): void {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "XSLTProcessor"])
    Reflect.deleteProperty(window, name);
  // Bound now, since the page can replace any method later.
  const finder = (pattern: RegExp): RegExp["exec"] => pattern.exec.bind(pattern);
  // An entity, or a second `document.write`, could spell the attribute in parts.
  const [inMarkup, inSink] = [finder(/srcdoc\s*=|<!entity/i), finder(/srcdoc|write|location/i)];
  globalThis.trustedTypes?.createPolicy("default", {
    createHTML: (text, _, sink) => (inMarkup(text) || inSink(sink) ? null : text),
    // What a `javascript:` address returns becomes a new page.
    createScript: (text, _, sink) => (inSink(sink) ? null : text),
  });
}

/** Not a guard: the browser refuses these anyway, but takes the page away in doing so. */
export function stay(): void {
  addEventListener("submit", (event) => event.preventDefault());
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a[href]");
    if (link && !link.getAttribute("href")?.startsWith("#")) event.preventDefault();
  });
}

export function reportHeight(): void {
  const root = document.documentElement;
  let before = { room: 0, excess: 0 };
  new ResizeObserver(() => {
    const room = innerHeight;
    const height = root.scrollHeight > room ? root.scrollHeight : root.offsetHeight;
    // A page of `100vh` and a margin is too high for any frame, and one with nothing in its flow has no height to tell.
    const chases = room !== before.room && Math.abs(height - room - before.excess) <= 1;
    before = { room, excess: height - room };
    if (!chases && document.body?.offsetHeight) parent.postMessage(height, "*");
  }).observe(root);
}
