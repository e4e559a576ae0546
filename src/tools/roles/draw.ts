import { stat } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import type { Painter } from "../../run/model.ts";
import type { ToolContext, ToolResult } from "../../run/tool.ts";
import { formatSize } from "../../text/amounts.ts";
import { clip } from "../../text/clip.ts";
import { messageOf } from "../../text/errors.ts";
import type { Access } from "../access.ts";
import { realTarget } from "../fence.ts";
import { writeNew } from "../files.ts";
import type { WebOptions } from "../web/download.ts";
import { IMAGE_FORMATS, imageExtension } from "./formats.ts";

export interface DrawOptions {
  painter: Painter;
  access: Access;
  web: WebOptions;
  /** Whether the picture also goes to the chat. */
  sends: boolean;
}

const DOWNLOAD_TIMEOUT_MS = 60_000;

/** The file to be, relative to the root and with no extension. Its folder is made. */
async function stemFor(given: string, root: string, access: Access): Promise<string> {
  if (/\p{Cc}/u.test(given)) throw new Error("The path has a control character in it.");
  const target = await access.locate(given, root);
  const isFolder = given.endsWith("/") || (await stat(target).catch(() => undefined))?.isDirectory();
  const file = isFolder ? join(target, "image") : target.replace(/(?<=[^/])\.(png|jpe?g|gif|webp|svg|bmp)$/i, "");
  const stem = relative(await realTarget(root), file);
  // Under `./`, a folder that is named `~` is not taken for the home.
  await access.folder(`./${dirname(stem)}`, root, async () => {}, "make");
  await access.locate(`./${stem}.webp`, root);
  return stem;
}

/** The link is the provider's word, so it is fetched as a stranger's would be. It may be signed, so no error shows it. */
async function fetched(url: URL, web: WebOptions, signal: AbortSignal): Promise<Uint8Array> {
  const { download } = await import("../web/download.ts");
  try {
    const limited = AbortSignal.any([signal, AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS)]);
    const { status, bytes } = await download(url, web, limited);
    if (status !== 200) throw new Error(`HTTP ${status}`);
    return bytes;
  } catch (error) {
    const cause = error instanceof TypeError ? (error.cause ?? "It is no link that can be fetched.") : error;
    throw new Error(`The picture was drawn, but could not be fetched from ${url.host}. ${messageOf(cause)}`);
  }
}

export async function draw(
  { prompt, path, size }: { prompt: string; path?: string; size?: string },
  { painter, access, web, sends }: DrawOptions,
  { root, replyTo, maxUpload, signal, redact }: ToolContext,
): Promise<ToolResult> {
  // First, so that nothing is paid for that could not be kept.
  const stem = await stemFor(path || "images/", root, access);
  const { name } = painter.ref;
  const drawn = await painter.paint(redact(prompt), size || undefined, signal).catch((error: unknown) => {
    throw new Error(`The model ${name} drew nothing. ${clip(redact(messageOf(error)), 500)}`);
  });
  const bytes = drawn instanceof URL ? await fetched(drawn, web, signal) : drawn;
  const extension = imageExtension(bytes);
  if (!extension) throw new Error(`What the model ${name} sent is not a ${IMAGE_FORMATS} image.`);
  const write = (held: string): Promise<string> => writeNew(held, basename(stem), `.${extension}`, bytes);
  const saved = join(dirname(stem), await access.folder(`./${dirname(stem)}`, root, write, "make"));

  const text = `Saved ${saved} (${formatSize(bytes.length)}, drawn by ${name}).`;
  if (!sends || maxUpload === 0 || !replyTo.chat) return { outcome: "ok", text };
  if (bytes.length > maxUpload)
    return { outcome: "ok", text: `${text} It was not sent: this chat takes files up to ${formatSize(maxUpload)}.` };
  const forward = { to: { ...replyTo, quote: undefined }, file: { name: redact(basename(saved)), bytes } };
  return { outcome: "ok", text: `${text} It is on its way to the chat.`, forward };
}
