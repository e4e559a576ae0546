import type { JSX } from "preact";

interface SelectProps<Value extends string> {
  label: string;
  /** With it, the label is only for screen readers. */
  bare?: boolean;
  value: Value;
  options: readonly (Value | readonly [value: Value, label: string])[];
  disabled?: boolean;
  onChange(value: Value): void;
}

export function Select<Value extends string>({
  label,
  bare,
  value,
  options,
  disabled,
  onChange,
}: SelectProps<Value>): JSX.Element {
  const pairs = options.map((option) => (typeof option === "string" ? ([option, option] as const) : option));
  // A value from the address or from an older configuration is in force all the same.
  if (!pairs.some(([each]) => each === value)) pairs.push([value, value]);
  return (
    <label class={bare ? "bare" : "field"}>
      {!bare && label}
      <select
        aria-label={label}
        class={bare && value ? "set" : undefined}
        value={value}
        disabled={disabled}
        onChange={(event) => onChange(event.currentTarget.value as Value)}
      >
        {pairs.map(([each, text]) => (
          <option key={each} value={each}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

interface TabsProps<Key extends string> {
  label: string;
  tabs: Readonly<Record<Key, string>>;
  current: Key;
  kind?: "tabs" | "segments";
  onChoose(key: Key): void;
}

export function Tabs<Key extends string>({
  label,
  tabs,
  current,
  kind = "tabs",
  onChoose,
}: TabsProps<Key>): JSX.Element {
  const keys = Object.keys(tabs) as Key[];
  function onKeyDown(event: KeyboardEvent, list: HTMLElement): void {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    const next = (keys.indexOf(current) + step + keys.length) % keys.length;
    list.querySelectorAll("button")[next]?.focus();
    onChoose(keys[next] ?? current);
  }
  return (
    <div role="tablist" class={kind} aria-label={label} onKeyDown={(event) => onKeyDown(event, event.currentTarget)}>
      {keys.map((key) => (
        <button
          type="button"
          role="tab"
          key={key}
          aria-selected={key === current}
          tabIndex={key === current ? 0 : -1}
          onClick={() => onChoose(key)}
        >
          {tabs[key]}
        </button>
      ))}
    </div>
  );
}
