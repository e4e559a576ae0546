import type { Context } from "hono";
import * as z from "zod/mini";
import type { KeyScope } from "../../store/keys.ts";
import type { Caller } from "./guards.ts";

/** One entry serves a route, checks its input, and describes it. */
export interface Route<Input = unknown, Answer = unknown> {
  method: "get" | "post" | "patch" | "delete";
  /** With `:name` for a parameter. */
  path: string;
  operation: string;
  summary: string;
  scope: KeyScope;
  /** The media type of a body that is not JSON. */
  takes?: string;
  /** The JSON body, or the query if it has none. */
  input?: z.ZodMiniType<Input>;
  maxBytes?: number;
  answer?: z.ZodMiniType<Answer>;
  /** Set where it answers with something other than JSON, and so makes its own response. */
  mediaType?: string;
  handle(call: {
    input: Input;
    /** The body of a route that `takes` one. */
    bytes(): Promise<Buffer>;
    param(name: string): string;
    caller: Caller;
    context: Context;
  }): Promise<Answer | Response>;
}

export const route = <Input, Answer>(definition: Route<Input, Answer>): Route => definition;

export const readsQuery = ({ method, takes }: Route): boolean =>
  method === "get" || method === "delete" || Boolean(takes);

/** The answer of a route that has nothing more to tell. */
export const done = z.object({ ok: z.literal(true) });
export const DONE = { ok: true } as const;
