import type { JSX } from "preact";
import { NotificationPreferences } from "../notifications/preferences.tsx";
import { PluginsPanel } from "../plugins/panel.tsx";
import { MemoryIndex } from "../roles/memory-index.tsx";
import { useTitle } from "../shell/router.tsx";

export function SettingsPage(): JSX.Element {
  useTitle("Settings");
  return (
    <div class="page narrow stack gateway-settings">
      <h1>Settings</h1>
      <MemoryIndex revision={0} />
      <PluginsPanel />
      <NotificationPreferences />
    </div>
  );
}
