/** What TypeScript's library lacks of Trusted Types. A rule that returns null refuses its text. */
type Rule = (text: string, type: string, sink: string) => string | null;
declare global {
  var trustedTypes: { createPolicy(name: string, rules: Record<string, Rule>): unknown } | undefined;
}

// These run in the model's page, before any of it. They get there as text, so they can use nothing from around them.

/**
 * For browsers without connection allowlists. No content security policy stops WebRTC or a `<link>` that preconnects,
 * so the page gets neither, nor a frame with markup of its own, where it would find both anew. The host has seen to the
 * page's first markup.
 */
export function disarm(): void {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "HTMLLinkElement", "XSLTProcessor"])
    Reflect.deleteProperty(window, name);
  // These parse markup without asking the policy below.
  for (const owner of [Element.prototype, ShadowRoot.prototype]) Reflect.deleteProperty(owner, "setHTML");
  Reflect.deleteProperty(Document, "parseHTML");

  // Taken now, since the page can replace any method later.
  const { apply } = Reflect;
  const finder = (pattern: RegExp): RegExp["exec"] => pattern.exec.bind(pattern);
  const isLink = finder(/(^|:)link$/i);
  // An entity, or a second `document.write`, could spell a word in parts.
  const inMarkup = finder(/srcdoc\s*=|<([^\s<>]+:)?link[\s/>]|<!entity/i);
  const inSink = finder(/srcdoc|write|location/i);

  for (const [owner, method, nameAt] of [
    [Document.prototype, "createElement", 0],
    [Document.prototype, "createElementNS", 1],
    [DOMImplementation.prototype, "createDocument", 1],
  ] as const) {
    const create = Reflect.get(owner, method);
    Reflect.set(owner, method, function (this: unknown, ...given: unknown[]) {
      const name = given.length > nameAt && given[nameAt] !== null && `${given[nameAt]}`;
      if (name !== false) given[nameAt] = isLink(name) ? "meta" : name;
      return apply(create, this, given);
    });
  }
  globalThis.trustedTypes?.createPolicy("default", {
    createHTML: (text, _, sink) => (inMarkup(text) || inSink(sink) ? null : text),
    // What a `javascript:` address returns becomes a new page.
    createScript: (text, _, sink) => (inSink(sink) ? null : text),
    createScriptURL: (text) => text,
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

/** Not a guard either: many a page focuses a field as it loads, while the person is typing a message. */
export function leaveFocus(): void {
  const { focus } = HTMLElement.prototype;
  HTMLElement.prototype.focus = function (options) {
    if (document.hasFocus()) focus.call(this, options);
  };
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
