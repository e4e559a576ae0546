import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Plugin, PluginChanges, PluginPermissions } from "../../client/plugins.ts";
import { useAction } from "../hooks/action.ts";
import { useSession } from "../shell/session.tsx";
import { Badge } from "../ui/badge.tsx";
import { IconButton } from "../ui/buttons.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { Problem } from "../ui/notices.tsx";

const toggled = <Item,>(items: readonly Item[], item: Item): Item[] =>
  items.includes(item) ? items.filter((each) => each !== item) : [...items, item];

function Access({
  plugin: { declared, granted },
  onGrant,
}: {
  plugin: Plugin;
  onGrant(granted: PluginPermissions): void;
}): JSX.Element {
  const asked = [
    ...declared.files.map((verb) => ({
      label: `${verb === "read" ? "Read" : "Write"} files in the run's folder`,
      on: granted.files.includes(verb),
      change: { files: toggled(granted.files, verb) },
    })),
    ...declared.network.map((host) => ({
      label: `Fetch from ${host}`,
      on: granted.network.includes(host),
      change: { network: toggled(granted.network, host) },
    })),
  ];
  if (asked.length === 0) return <p class="muted small">It asks for no files and no network.</p>;
  return (
    <fieldset>
      <legend>It asks for this access. Tick what you grant.</legend>
      {asked.map(({ label, on, change }) => (
        <label key={label} class="row plugin-choice">
          <input type="checkbox" checked={on} onChange={() => onGrant({ ...granted, ...change })} />
          {label}
          {!on && <Badge tone="warn">not granted</Badge>}
        </label>
      ))}
    </fieldset>
  );
}

interface Props {
  plugin: Plugin;
  onRemoved(): void;
}

export function PluginCard({ plugin: listed, onRemoved }: Props): JSX.Element {
  const { api } = useSession();
  const action = useAction();
  const [removing, setRemoving] = useState(false);
  // A grant is sent whole, so the next one must start from the last answer and not from a list that is on its way.
  const [answered, setAnswered] = useState<{ to: Plugin; plugin: Plugin }>();
  const plugin = answered?.to === listed ? answered.plugin : listed;
  const { name, version, description, enabled, tools, problem } = plugin;
  const change = (changes: PluginChanges): Promise<boolean> =>
    action.run(async () => setAnswered({ to: listed, ...(await api.plugins.change(name, changes)) }));
  return (
    <article class="plugin" aria-label={name}>
      <fieldset class="stack" disabled={action.busy}>
        <header class="row">
          <div class="row wrap grow">
            <h3>{name}</h3>
            <span class="muted">{version}</span>
            {problem ? (
              <Badge tone="bad">broken</Badge>
            ) : (
              <Badge tone={enabled ? "good" : "plain"}>{enabled ? "enabled" : "disabled"}</Badge>
            )}
          </div>
          {!problem && (
            <button type="button" onClick={() => change({ enabled: !enabled })}>
              {enabled ? "Disable" : "Enable"}
            </button>
          )}
          <IconButton icon="trash" label={`Remove ${name}`} onClick={() => setRemoving(true)} />
        </header>
        {problem ? (
          <p class="bad-text">{problem} Install it again, or remove it.</p>
        ) : (
          <>
            <p>{description}</p>
            <ul class="small">
              {tools.map((tool) => (
                <li key={tool.name}>
                  <code>{tool.name}</code> <span class="muted">{tool.description}</span>
                </li>
              ))}
            </ul>
            <Access plugin={plugin} onGrant={(granted) => change({ granted })} />
          </>
        )}
        <Problem error={action.error} />
      </fieldset>
      {removing && (
        <Confirm
          title={`Remove ${name}?`}
          verb="Remove"
          danger
          onConfirm={() => api.plugins.remove(name).then(onRemoved)}
          onClose={() => setRemoving(false)}
        >
          <p>Its tools and its grant go with it. Files that it has written stay.</p>
        </Confirm>
      )}
    </article>
  );
}
