import type { Api } from "grammy";

/** grammY declares a polyfill's AbortSignal, and works with the built-in one. */
export function apiSignal(signal: AbortSignal): Parameters<Api["getMe"]>[0] {
  return signal as Parameters<Api["getMe"]>[0];
}
