import { randomUUID } from "node:crypto";
import { type Channel, ChannelError } from "../channel.ts";

export const API_CHANNEL = "debug-api";

/** A place for runs that were started through the debug service. Their callers read the answer from the record. */
export const apiChannel = (name: string): Channel => ({
  name,
  type: name,
  maxLength: Number.POSITIVE_INFINITY,
  pace: { overall: 0, perChat: () => 0 },
  listen: async () => {},
  send: async () => randomUUID(),
  edit: async () => {},
  files: {
    maxDownload: Number.POSITIVE_INFINITY,
    maxUpload: 0,
    async download(ref) {
      const { bytesOf } = await import("../inline-images.ts");
      return (async function* () {
        yield bytesOf(ref);
      })();
    },
    upload: () => Promise.reject(new ChannelError("permanent", "The debug service takes no files.")),
  },
});
