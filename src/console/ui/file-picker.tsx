import type { ComponentChildren, JSX } from "preact";
import { useRef } from "preact/hooks";

interface Props {
  accept?: string;
  multiple?: boolean;
  onFiles(files: [File, ...File[]]): void;
  /** The control that opens the browser's picker, by calling `choose`. */
  children(choose: () => void): ComponentChildren;
}

export function FilePicker({ accept, multiple, onFiles, children }: Props): JSX.Element {
  const ref = useRef<HTMLInputElement>(null);
  function onChosen(input: HTMLInputElement): void {
    const [first, ...others] = input.files ?? [];
    // Or choosing the same files again would not count as a change.
    input.value = "";
    if (first) onFiles([first, ...others]);
  }
  return (
    <>
      <input
        ref={ref}
        type="file"
        hidden
        accept={accept}
        multiple={multiple}
        onChange={(event) => onChosen(event.currentTarget)}
      />
      {children(() => ref.current?.click())}
    </>
  );
}
