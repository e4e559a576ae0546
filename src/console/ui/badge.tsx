import type { ComponentChildren, JSX } from "preact";

export type Tone = "good" | "busy" | "warn" | "bad" | "plain";

const TONES: ReadonlyMap<string, Tone> = new Map(
  Object.entries<Tone>({
    ...{ completed: "good", ok: "good", sent: "good", approved: "good" },
    ...{ running: "busy", waiting: "busy", queued: "busy", open: "busy", pending: "busy" },
    ...{
      cancelled: "plain",
      skipped: "plain",
      withdrawn: "plain",
      unfinished: "plain",
      ended: "plain",
      started: "plain",
      empty: "warn",
      "cut off": "warn",
    },
  }),
);

/** Of a status or an outcome. The kinds of failure are many, so they are what is left. */
export const toneOf = (state: string): Tone => TONES.get(state) ?? "bad";

export function Badge({
  tone = "plain",
  title,
  children,
}: {
  tone?: Tone;
  title?: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <span class={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

export function State({ of }: { of: string }): JSX.Element {
  return <span class={`state ${toneOf(of)}`}>{of.replaceAll("_", " ")}</span>;
}
