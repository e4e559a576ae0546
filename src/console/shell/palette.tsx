import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { useStored } from "../hooks/stored.ts";
import { Dialog } from "../ui/dialog.tsx";
import { type Command, useOffered } from "./commands.tsx";
import { pathOf, useRoute } from "./router.tsx";

const REMEMBERED = 5;

const idOf = ({ id, label }: Command): string => id ?? label;

export function Palette({ onClose }: { onClose(): void }): JSX.Element {
  const { go } = useRoute();
  const offered = useOffered();
  const [recent, setRecent] = useStored<string[]>("recent-commands", []);
  const [typed, setTyped] = useState("");
  const [chosen, setChosen] = useState(0);

  const text = typed.trim();
  const words = text.toLowerCase().split(/\s+/);
  const matching = offered.filter(({ label }) => words.every((word) => label.toLowerCase().includes(word)));
  const lately = recent.flatMap((id) => matching.find((command) => idOf(command) === id) ?? []);
  const lookups: Command[] = [
    ...(/^(run|fork)-\w+$/.test(text) ? [{ label: `Open ${text}`, run: () => go(pathOf("traces", text)) }] : []),
    ...(text
      ? [{ label: `Search traces for “${text}”`, run: () => go(`/traces?${new URLSearchParams({ search: text })}`) }]
      : []),
  ];
  const shown = [...new Set([...lately, ...matching]), ...lookups];

  function pick(command: Command | undefined): void {
    if (!command) return;
    if (!lookups.includes(command)) setRecent([...new Set([idOf(command), ...recent])].slice(0, REMEMBERED));
    onClose();
    // Once the dialog has given the focus back, so that the command can move it.
    setTimeout(command.run);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || (!step && event.key !== "Enter")) return;
    event.preventDefault();
    if (step) setChosen((chosen + step + shown.length) % shown.length);
    else pick(shown[chosen]);
  }

  useLayoutEffect(() => {
    document.getElementById(`command-${chosen}`)?.scrollIntoView({ block: "nearest" });
  }, [chosen]);

  return (
    <Dialog title="Commands" kind="palette" onClose={onClose}>
      <input
        data-focus
        role="combobox"
        aria-label="Command"
        aria-expanded="true"
        aria-controls="commands"
        aria-activedescendant={`command-${chosen}`}
        placeholder="Type a command, a run's id or words to search for"
        value={typed}
        onInput={(event) => {
          setTyped(event.currentTarget.value);
          setChosen(0);
        }}
        onKeyDown={onKeyDown}
      />
      <div role="listbox" id="commands" aria-label="Commands">
        {shown.map((command, index) => (
          <button
            type="button"
            role="option"
            key={idOf(command)}
            id={`command-${index}`}
            tabIndex={-1}
            aria-selected={index === chosen}
            onPointerMove={() => setChosen(index)}
            onClick={() => pick(command)}
          >
            <span class="clip">{command.label}</span>
            {lately.includes(command) && <span class="muted">recent</span>}
          </button>
        ))}
      </div>
    </Dialog>
  );
}
