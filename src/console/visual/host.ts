// The script of the page between the console and the model's. A page can always navigate its own frame, unless the
// policy of the page around it forbids that, and the console's cannot: it has to allow this one.
import { disarm, leaveFocus, reportHeight, stay } from "./guest.ts";

// A page is light unless it says otherwise, as in a tab: most set only some of their colours.
// Without the base, a link to `#part` would lead to this page's address. Firefox looks up the host of every link.
const PRELUDE = `<!doctype html><base href="about:srcdoc"><meta http-equiv="x-dns-prefetch-control" content="off">
<style>:where(html){font:14px/1.5 system-ui,sans-serif}:where(body){margin:12px}</style>
<script>${[disarm, stay, leaveFocus, reportHeight].map((step) => `(${step})();`).join("")}</script>`;

/** What `disarm` would refuse is renamed here, so that a page which only links to a font still shows. */
const disarmed = (html: string): string =>
  html
    .replace(/^\uFEFF/, "")
    .replace(/srcdoc(?=\s*=)/gi, "$&_")
    .replace(/<link(?=[\s/>])/gi, "<meta");

const frame = document.createElement("iframe");
// Without `allow-forms` a form has no submit event. The policy keeps it from being sent.
frame.sandbox.add("allow-scripts", "allow-forms");
globalThis.trustedTypes?.createPolicy("default", { createHTML: (text) => text });

addEventListener("message", ({ source, data }) => {
  if (source === parent) {
    frame.title = data.title;
    frame.srcdoc = PRELUDE + disarmed(data.html);
    document.body.append(frame);
  } else if (source === frame.contentWindow && typeof data === "number") parent.postMessage(data, "*");
});

// In the place of the browser's own page of refusal, which does not say what happened.
addEventListener("securitypolicyviolation", () => {
  const notice = document.createElement("p");
  notice.textContent = "This page tried to go to another address, and was stopped.";
  frame.replaceWith(notice);
});
