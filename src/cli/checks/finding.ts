/** `fail` is what does not work. `warn` works, but perhaps not as it was meant to. */
export type Finding = { state: "ok"; text: string } | { state: "warn" | "fail"; text: string; remedy?: string };

export const ok = (text: string): Finding => ({ state: "ok", text });

/** No `remedy` means that the text gives it. */
export const warning = (text: string, remedy?: string): Finding => ({ state: "warn", text, remedy });
export const failure = (text: string, remedy?: string): Finding => ({ state: "fail", text, remedy });
