import type { JSX } from "preact";
import { useStored } from "../hooks/stored.ts";
import { chime, SILENT, SOUND } from "./sound.ts";

export function NotificationPreferences(): JSX.Element {
  const [{ on, volume }, save] = useStored(SOUND, SILENT);
  return (
    <section class="sound" aria-label="Notifications">
      <h2>Notifications</h2>
      <div class="card stack">
        <label class="row">
          <input type="checkbox" checked={on} onChange={() => save({ on: !on, volume })} />
          Play a sound when a task finishes, fails or waits for you
        </label>
        <div class="row">
          <label class="row grow">
            Volume
            <input
              type="range"
              min={5}
              max={100}
              step={5}
              value={volume}
              onInput={({ currentTarget }) => save({ on, volume: currentTarget.valueAsNumber })}
            />
          </label>
          <span class="number muted">{volume}%</span>
          <button type="button" onClick={() => chime("finished", volume)}>
            Preview
          </button>
        </div>
        <p class="muted small">Kept in this browser. A tab can play once you have clicked or typed in it.</p>
      </div>
    </section>
  );
}
