import type { JSX } from "preact";

export function NotificationPreferences(): JSX.Element | null {
  return null;
}
