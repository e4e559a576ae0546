import type { TraceCall } from "../../client/types.ts";
import { parsedJson } from "../../text/json.ts";

/** Of a call that went well, so its tool has checked their shape. Masking can have left them unreadable. */
export function acceptedArguments<Shape>({ outcome, arguments: given }: TraceCall): Shape | undefined {
  return outcome === "ok" ? (parsedJson(given ?? "") as Shape | undefined) : undefined;
}
