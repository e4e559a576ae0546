import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { useListener } from "../hooks/listener.ts";
import { Badge } from "../ui/badge.tsx";
import { IconButton } from "../ui/buttons.tsx";

const HEIGHT = { least: 48, first: 360, most: 720 };

interface Props {
  html: string;
  title: string;
  /** Takes its parent's height. Otherwise it grows with the page, up to a cap. */
  fill?: boolean;
  /** With it, the caption has a button for a full-screen view. */
  onExpand?(): void;
}

function Running({ html, title, fill }: Props): JSX.Element {
  const ref = useRef<HTMLIFrameElement>(null);
  const [height, setHeight] = useState(HEIGHT.first);
  useListener(window, "message", ({ source, data }: MessageEvent) => {
    if (source === ref.current?.contentWindow && Number.isFinite(data))
      setHeight(Math.min(Math.max(data, HEIGHT.least), HEIGHT.most));
  });
  return (
    <iframe
      ref={ref}
      title={title}
      src="/console/visual.html"
      // Its header says so too, but a proxy in front may replace that.
      sandbox="allow-scripts allow-forms"
      height={fill ? undefined : height}
      // A sandboxed page has no origin to name.
      onLoad={({ currentTarget }) => currentTarget.contentWindow?.postMessage({ html, title }, "*")}
    />
  );
}

/** A page that nobody has vouched for. The caption is out of its reach, so it cannot pass for the console. */
export function VisualFrame(props: Props): JSX.Element {
  const { html, title, fill, onExpand } = props;
  const [stopped, setStopped] = useState(false);
  return (
    <figure class={fill ? "sandboxed fills" : "sandboxed"} aria-label={title}>
      <figcaption class="row">
        <strong class="grow clip" dir="auto">
          {title}
        </strong>
        <Badge tone="warn" title="This is not a part of the console. Type no token or password into it.">
          The agent's page
        </Badge>
        <button type="button" class="link" onClick={() => setStopped(!stopped)}>
          {stopped ? "Start again" : "Stop page"}
        </button>
        {onExpand && <IconButton icon="expand" label="Full screen" onClick={onExpand} />}
      </figcaption>
      {stopped ? <p class="muted">The page is stopped.</p> : <Running key={html} {...props} />}
    </figure>
  );
}
