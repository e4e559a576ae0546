import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { MODIFIER, useListener } from "../hooks/listener.ts";
import { useStored } from "../hooks/stored.ts";
import { Bell } from "../notifications/bell.tsx";
import { IconButton } from "../ui/buttons.tsx";
import { Icon, Logo } from "../ui/icon.tsx";
import { useCommands } from "./commands.tsx";
import { Palette } from "./palette.tsx";
import { useRoute } from "./router.tsx";
import { useSession } from "./session.tsx";
import { useWayBack } from "./way-back.ts";

const SECTIONS = { traces: "Traces", playground: "Playground", lab: "Failure lab" };

type Theme = "system" | "light" | "dark";

export function Frame({ children }: { children: ComponentChildren }): JSX.Element {
  const { parts, go } = useRoute();
  const { info, signOut } = useSession();
  const [theme, setTheme] = useStored<Theme>("theme", "system");
  const [palette, setPalette] = useState(false);
  const { playground } = useWayBack();
  const addressOf = (section: string): string => (section === "playground" ? playground : `/${section}`);
  const switchTheme = (): void => {
    const systems = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    setTheme(theme === "system" || theme === systems ? (systems === "dark" ? "light" : "dark") : "system");
  };

  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  useListener(document, "keydown", (event: KeyboardEvent) => {
    if (event.key?.toLowerCase() !== "k" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    setPalette(!palette);
  });
  useCommands([
    ...Object.entries(SECTIONS).map(([path, name]) => ({ label: `Go to ${name}`, run: () => go(addressOf(path)) })),
    { label: "Go to the gateway's settings", run: () => go("/settings") },
    { label: "Show failed runs", run: () => go("/traces?status=failed") },
    { label: "Show runs with findings", run: () => go("/traces?finding=any") },
    { label: "Switch between light and dark", run: switchTheme },
    { label: "Sign out", run: signOut },
  ]);

  return (
    <>
      <header class="top">
        <span class="brand" title={`picoclaw-ts ${info.version}`}>
          <Logo />
          <span class="wide-only">PicoClaw</span>
        </span>
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([path, name]) => (
            <a key={path} href={addressOf(path)} aria-current={parts[0] === path ? "page" : undefined}>
              {name}
            </a>
          ))}
        </nav>
        <button type="button" class="palette-button" aria-label="Commands" onClick={() => setPalette(true)}>
          <Icon name="search" />
          <span class="wide-only">Commands</span>
          <kbd class="wide-only">{MODIFIER} K</kbd>
        </button>
        <Bell />
        <a class="icon-button" href="/settings" title="Gateway settings" aria-label="Gateway settings">
          <Icon name="gear" />
        </a>
        {/* A phone has no room for these, and finds them among the commands. */}
        <span class="row wide-only">
          <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
          <IconButton icon="leave" label="Sign out" onClick={signOut} />
        </span>
      </header>
      <main>{children}</main>
      {palette && <Palette onClose={() => setPalette(false)} />}
    </>
  );
}
