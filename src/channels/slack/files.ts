import type { Address } from "../../run/principal.ts";
import { ChannelError, type Files, type Upload } from "../channel.ts";
import { guarded } from "../network.ts";
import { call, request, type SlackConfig } from "./api.ts";
import { lacksScope, networkFailure } from "./failures.ts";

const MAX_BYTES = 1_000_000_000;

/** A file that is only linked from another service has that service's address, which must not get the token. */
export function isSlacks(address: string, baseUrl: string): boolean {
  if (!URL.canParse(address)) return false;
  const { origin } = new URL(address);
  return origin === new URL(baseUrl).origin || /^https:\/\/([\w-]+\.)*slack(-gov)?\.com$/.test(origin);
}

async function addressOf(config: SlackConfig, ref: string, signal: AbortSignal): Promise<string> {
  if (URL.canParse(ref)) return ref;
  const { file } = await call(config, signal, (client) => client.files.info({ file: ref }));
  return file?.url_private_download ?? file?.url_private ?? "";
}

async function download(config: SlackConfig, ref: string, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
  const address = await addressOf(config, ref, signal);
  if (!isSlacks(address, config.settings.base_url))
    throw new ChannelError("permanent", "The file is not kept by Slack.");
  // fetch drops this header at a redirect to another origin.
  const response = await request(address, {
    headers: { authorization: `Bearer ${config.settings.bot_token}` },
    signal,
  });
  const { ok, status, headers } = response;
  // Slack answers a token that may not read files with its login page, and a 200. A real HTML file is an attachment.
  const isPage = headers.get("content-type")?.startsWith("text/html") && !headers.has("content-disposition");
  if (ok && !isPage) return guarded(response.body, networkFailure);
  await response.body?.cancel().catch(() => {});
  throw new ChannelError(
    "permanent",
    ok
      ? `Slack sent its login page for the file. ${lacksScope("files:read")}`
      : `Slack answered ${status} for the file.`,
  );
}

/** Resolves with the id of a file that nobody can see yet. */
async function stage(config: SlackConfig, { name, bytes }: Upload, signal: AbortSignal): Promise<string> {
  const { upload_url, file_id } = await call(config, signal, (client) =>
    client.files.getUploadURLExternal({ filename: name.toWellFormed(), length: bytes.length }),
  );
  if (!upload_url || !file_id) throw new ChannelError("permanent", "Slack gave no address to upload the file to.");
  const response = await request(upload_url, { method: "POST", body: bytes, signal });
  await response.body?.cancel().catch(() => {});
  if (!response.ok) throw new ChannelError("permanent", `Slack answered ${response.status} to the upload.`);
  return file_id;
}

async function upload(config: SlackConfig, to: Address, file: Upload, signal: AbortSignal): Promise<string> {
  const id = await stage(config, file, signal).catch((error: unknown) => {
    const { failure, message } = networkFailure(error);
    throw failure === "unknown" ? new ChannelError("temporary", message) : error;
  });
  const place = to.thread ? { channel_id: to.chat, thread_ts: to.thread } : { channel_id: to.chat };
  await call(config, signal, (client) => client.files.completeUploadExternal({ files: [{ id }], ...place }));
  return id;
}

export function slackFiles(config: SlackConfig): Files {
  return {
    maxDownload: MAX_BYTES,
    maxUpload: MAX_BYTES,
    download: (ref, signal) => download(config, ref, signal),
    upload: (to, file, signal) => upload(config, to, file, signal),
  };
}
