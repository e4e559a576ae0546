import { execFileSync } from "node:child_process";

/** End-to-end tests run the bundle that users run, so it must be fresh. */
export default function build() {
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
}
