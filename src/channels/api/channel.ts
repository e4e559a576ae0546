import { randomUUID } from "node:crypto";
import { type Channel, ChannelError } from "../channel.ts";

export const API_CHANNEL = "debug-api";

/**
 * A place for runs that were started through the debug service. Their callers read the answer from the record.
 * `dataUrlOf` finds a file that came with a message.
 */
export function apiChannel(name: string, dataUrlOf?: (ref: string) => Promise<string | undefined>): Channel {
  async function* download(ref: string): AsyncIterable<Uint8Array> {
    const url = await dataUrlOf?.(ref);
    if (!url) throw new ChannelError("permanent", "It is no longer stored.");
    yield (await import("../inline-images.ts")).bytesOf(url);
  }
  return {
    name,
    type: name,
    maxLength: Number.POSITIVE_INFINITY,
    pace: { overall: 0, perChat: () => 0 },
    listen: async () => {},
    send: async () => randomUUID(),
    edit: async () => {},
    files: dataUrlOf && {
      maxDownload: Number.POSITIVE_INFINITY,
      maxUpload: 0,
      download: async (ref) => download(ref),
      upload: () => Promise.reject(new ChannelError("permanent", "The debug service takes no files.")),
    },
  };
}
