import { ChannelError } from "../channel.ts";
import { guarded } from "../network.ts";
import { discordFailure } from "./failures.ts";

/** An attachment's address is signed, and on another host: the bot's token must not go there. */
export async function download(url: string, channel: string, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
  const response = await fetch(url, { signal }).catch((error: unknown) => {
    throw discordFailure(error, channel);
  });
  if (response.ok) return guarded(response.body, (error) => discordFailure(error, channel));
  await response.body?.cancel().catch(() => {});
  const { status } = response;
  if (status === 429 || status >= 500) throw new ChannelError("temporary", `Discord answered ${status} for the file.`);
  throw new ChannelError("permanent", `The file was deleted, or its link has expired (${status}). Send it again.`);
}
