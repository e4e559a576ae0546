import { createRequire } from "node:module";

/** The path of a file that the build has put in `dist/plugins`. */
export const shipped = (name: string): string => createRequire(import.meta.url).resolve(`#plugins/${name}`);
