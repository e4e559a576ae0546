import type { Route } from "../server/debug/route.ts";
import type { Assembled } from "./assemble.ts";
import { pluginService } from "./plugins/service.ts";
import { roleService } from "./roles/service.ts";
import { settingsService } from "./settings/service.ts";

/** The debug service's routes that are about the installation, and not about runs. */
export function servicesOf(assembled: Assembled): Route[] {
  return [...settingsService(assembled), ...pluginService(assembled), ...roleService(assembled)];
}
