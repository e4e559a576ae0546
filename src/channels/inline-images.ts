import * as z from "zod/mini";
import type { InboundFile } from "../run/messages.ts";
import { isImage } from "./media.ts";

/** For all the images of one message. */
export const MAX_IMAGE_BYTES = 20 * 2 ** 20;
const MAX_IMAGES = 32;

const DATA_URL = /^data:image\/(jpeg|png|gif|webp|bmp)(?:;[^;,]{1,256}){0,4};base64,/i;

const optionalText = z.nullish(z.string());
const Item = z.object({ url: optionalText, data_url: optionalText, filename: optionalText });

const base64Of = (url: string): string => url.slice(url.indexOf(",") + 1);

export function bytesOf(dataUrl: string): Buffer {
  return Buffer.from(base64Of(dataUrl), "base64");
}

function imageOf(item: unknown, index: number): InboundFile | undefined {
  const given = Item.safeParse(typeof item === "string" ? { url: item } : item).data;
  const url = given?.data_url || given?.url || "";
  const format = DATA_URL.exec(url)?.[1]?.toLowerCase();
  const base64 = base64Of(url);
  // Node's decoder skips what it cannot read, and would make a broken image of it.
  if (!format || !/^[A-Za-z0-9+/]{2,}={0,2}$/.test(base64)) return undefined;
  const mime = `image/${format}`;
  return {
    kind: isImage(mime) ? "image" : "file",
    name: given?.filename || `image-${index + 1}.${format}`,
    mime,
    size: Buffer.byteLength(base64, "base64"),
    ref: url,
  };
}

/** The images, or what is wrong with them. */
export function imagesOf(items: readonly unknown[]): InboundFile[] | string {
  if (items.length > MAX_IMAGES) return `A message may have at most ${MAX_IMAGES} images.`;
  const images = items.map(imageOf);
  if (!images.every((image) => image !== undefined))
    return `Item ${images.indexOf(undefined) + 1} is not a base64 data URL of a JPEG, PNG, GIF, WebP or BMP image.`;
  const bytes = images.reduce((sum, { size = 0 }) => sum + size, 0);
  return bytes > MAX_IMAGE_BYTES ? `The images come to more than ${MAX_IMAGE_BYTES / 2 ** 20} MiB.` : images;
}
