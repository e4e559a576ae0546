import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Icon, type IconName } from "./icon.tsx";

interface IconButtonProps {
  icon: IconName;
  label: string;
  /** For one that shows and hides something. */
  expanded?: boolean;
  disabled?: boolean;
  onClick(): void;
}

export function IconButton({ icon, label, expanded, disabled, onClick }: IconButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class="icon-button"
      title={label}
      aria-label={label}
      aria-expanded={expanded}
      disabled={disabled}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

/** A browser has a clipboard only for pages on localhost or with TLS, so elsewhere there is no button. */
export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }): JSX.Element | null {
  const [copied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return isSecureContext ? (
    <IconButton icon={copied ? "check" : "copy"} label={copied ? "Copied" : label} onClick={copy} />
  ) : null;
}

export function download(name: string, content: string | Blob): void {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
