import { rm } from "node:fs/promises";
import { build } from "esbuild";

await rm("dist", { recursive: true, force: true });
await build({
  entryPoints: { picoclaw: "src/cli/main.ts" },
  outdir: "dist",
  bundle: true,
  // Each dynamic import becomes a chunk, so a feature that is off is never parsed.
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  minify: true,
  // node-fetch, under grammY, recognises an AbortSignal by its class name.
  keepNames: true,
  // The UMD build of jsonc-parser hides its imports from a bundler.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  external: ["@photostructure/sqlite"],
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
  logLevel: "warning",
});
