import { dirname } from "node:path";
import { isWithin } from "../fence.ts";

/** Of two layers at one path, the earlier kind wins. */
const KINDS = [
  /** A file that cannot be opened. */
  "sealed",
  /** A folder that holds only the layers beneath it. */
  "emptied",
  "write",
  "read",
  /** Another agent's workspace, which must not come along with a system folder that it lies in. */
  "foreign",
  /** Read-only, like `read`, but not opened by the operator. */
  "system",
  /** Writable, and gone when the command ends. */
  "scratch",
  "link",
] as const;

export type Kind = (typeof KINDS)[number];

/** Paths are real ones, but for that of a link. */
export interface Layer {
  kind: Kind;
  path: string;
  target?: string;
}

const fromHost = (kind?: Kind): boolean => kind === "write" || kind === "read" || kind === "system";

/** Whether a layer changes anything, given the nearest one around it. */
function isNeeded({ kind, path }: Layer, around: Layer | undefined): boolean {
  if (around?.path === path || around?.kind === "link" || around?.kind === "sealed") return false;
  switch (kind) {
    case "sealed":
      return fromHost(around?.kind);
    case "emptied":
      return around?.kind !== "emptied";
    case "write":
      return around?.kind !== "write";
    case "read":
      return around?.kind !== "write" && around?.kind !== "read";
    case "foreign":
      return around?.kind === "system";
    case "scratch":
      return path === "/tmp" || !fromHost(around?.kind);
    case "system":
    case "link":
      return !fromHost(around?.kind);
  }
}

/** A mount point cannot be renamed. Otherwise one command could move a secret's folder, and the next one read it. */
function pinsFor({ path }: Layer, around: Layer): Layer[] {
  const pins: Layer[] = [];
  for (let folder = dirname(path); folder !== around.path; folder = dirname(folder))
    pins.unshift({ kind: "write", path: folder });
  return pins;
}

/** Outermost first, so that the deepest layer decides what a path is. */
function arranged(layers: readonly Layer[]): Layer[] {
  const sorted = layers.toSorted(
    (a, b) => a.path.length - b.path.length || KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind),
  );
  const placed: Layer[] = [];
  for (const layer of sorted) {
    const around = placed.findLast(({ path }) => isWithin(layer.path, path));
    if (isNeeded(layer, around)) placed.push(...(around?.kind === "write" ? pinsFor(layer, around) : []), layer);
  }
  return placed;
}

function mountOf({ kind, path, target = "" }: Layer): string[] {
  switch (kind) {
    case "sealed":
      return ["--ro-bind", "/dev/null", path];
    case "write":
      return ["--bind", path, path];
    case "read":
    case "system":
      return ["--ro-bind-try", path, path];
    case "link":
      return ["--symlink", target, path];
    case "emptied":
    case "foreign":
    case "scratch":
      return ["--tmpfs", path];
  }
}

/** bubblewrap's options for a file system that holds these layers and nothing else. */
export function optionsFor(layers: readonly Layer[]): string[] {
  const placed = arranged(layers);
  const emptied = placed.filter(({ kind }) => kind === "emptied" || kind === "foreign").map(({ path }) => path);
  // Root owns the kernel's settings under /proc even with no capability left.
  const readOnly = [...emptied, "/proc", ...(placed[0]?.path === "/" ? [] : ["/"])];
  return [
    // No --new-session: the command has no terminal, and must stay in the process group that gets killed.
    ...["--unshare-all", "--share-net", "--die-with-parent", "--cap-drop", "ALL"],
    ...placed.flatMap(mountOf),
    ...["--proc", "/proc", "--dev", "/dev", "--setenv", "TMPDIR", "/tmp"],
    ...readOnly.flatMap((path) => ["--remount-ro", path]),
  ];
}
