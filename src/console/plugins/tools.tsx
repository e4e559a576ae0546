import type { JSX } from "preact";
import { useLoad } from "../hooks/load.ts";
import { useSession } from "../shell/session.tsx";
import { Pending } from "../ui/notices.tsx";

interface Props {
  /** The tools that are switched off for the conversation. */
  off: readonly string[];
  onSwitch(name: string, on: boolean): void;
}

export function PluginTools({ off, onSwitch }: Props): JSX.Element {
  const { api, readOnly } = useSession();
  const { value, error, reload } = useLoad(() => api.plugins.list(), [api]);
  if (!value) return <Pending error={error} retry={reload} />;
  const enabled = value.plugins.filter((plugin) => plugin.enabled);
  return (
    <div class="stack">
      {enabled.length === 0 && <p class="muted">No plugin is enabled.</p>}
      {enabled.length > 0 && readOnly && <p class="notice">{readOnly}</p>}
      {enabled.map(({ name, tools }) => (
        <fieldset key={name} disabled={Boolean(readOnly)}>
          <legend>{name}</legend>
          {tools.map((tool) => (
            <label key={tool.name} class="plugin-tool plugin-choice">
              <input
                type="checkbox"
                checked={!off.includes(tool.name)}
                onChange={(event) => onSwitch(tool.name, event.currentTarget.checked)}
              />
              <code>{tool.name}</code>
              <span class="muted small">{tool.description}</span>
            </label>
          ))}
        </fieldset>
      ))}
      <a href="/settings">Manage plugins in Settings</a>
    </div>
  );
}
