import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

/** A microphone that beeps. A page still needs the permission. */
const FAKE_MICROPHONE = "--use-fake-device-for-media-stream";

/** The system's own, for the browser tests and the bench. Playwright downloads none. */
export function launchChromium() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("This needs Chromium. Put chromium on the PATH, or its path in CHROMIUM.");
  return chromium.launch({ executablePath, args: [...QUIET, FAKE_MICROPHONE] });
}
