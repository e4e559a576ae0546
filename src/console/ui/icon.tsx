import type { JSX } from "preact";

/** On a grid of 16. */
const PATHS = {
  bell: "M3.5 11.5l1-1.5V7a3.5 3.5 0 0 1 7 0v3l1 1.5zM6.8 13.5h2.4",
  check: "M3 8.5l3.2 3.2L13 4.5",
  close: "M4 4l8 8M12 4l-8 8",
  code: "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  download: "M8 2.5v8M4.5 7L8 10.5 11.5 7M3 13.5h10",
  edit: "M3 13l.7-3L11 2.7 13.3 5 6 12.3z",
  expand: "M9.5 2.5h4v4M13.5 2.5L9 7M6.5 13.5h-4v-4M2.5 13.5L7 9",
  file: "M4 2h5l3 3v9H4zM9 2v3h3",
  folder: "M2 3.5h4L7.5 5H14v7.5H2z",
  gear: "M8 10a2 2 0 1 0 0-4 2 2 0 0 0 0 4zM6.8 1.8h2.4l.4 1.7 1.5.9 1.7-.5L14 6l-1.3 1.1v1.8L14 10l-1.2 2.1-1.7-.5-1.5.9-.4 1.7H6.8l-.4-1.7-1.5-.9-1.7.5L2 10l1.3-1.1V7.1L2 6l1.2-2.1 1.7.5 1.5-.9z",
  image: "M2.5 3h11v10h-11zM2.5 11l3.5-3.5 3 3L11 9l2.5 2.5M10.5 6h.01",
  leave: "M6.5 2.5H3v11h3.5M7 8h6.5M11 5.5L13.5 8 11 10.5",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  microphone: "M6 4a2 2 0 0 1 4 0v4a2 2 0 0 1-4 0zM3.8 8a4.2 4.2 0 0 0 8.4 0M8 12.2V14",
  panel: "M2 3h12v10H2zM10 3v10",
  plus: "M8 3v10M3 8h10",
  replay: "M3 8a5 5 0 1 0 1.6-3.7L2.8 6M2.8 2.8V6H6",
  search: "M7 11.5a4.5 4.5 0 1 0 0-9 4.5 4.5 0 0 0 0 9zM10.3 10.3L13.5 13.5",
  send: "M8 13V3M3.5 7.5L8 3l4.5 4.5",
  sliders: "M2.5 5h11M2.5 11h11M6 3v4M10 9v4",
  stop: "M4.5 4.5h7v7h-7z",
  theme: "M13.2 9.6A5.5 5.5 0 0 1 6.4 2.8a5.5 5.5 0 1 0 6.8 6.8z",
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
  upload: "M8 10.5v-8M4.5 6L8 2.5 11.5 6M3 13.5h10",
  warning: "M8 2.5l6 10.5H2zM8 6.8v2.7M8 11.2h.01",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Logo(): JSX.Element {
  return (
    <svg class="logo" viewBox="0 0 24 24" aria-hidden="true">
      <rect width="24" height="24" rx="6" />
      <path d="M6 7.5h7M9 12h9M12 16.5h4" />
    </svg>
  );
}
