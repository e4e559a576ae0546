import type { Route } from "../../server/debug/route.ts";
import type { Assembled } from "../assemble.ts";

export function pluginService(_assembled: Assembled): Route[] {
  return [];
}
