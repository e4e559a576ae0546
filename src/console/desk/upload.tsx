import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { useSession } from "../shell/session.tsx";
import { IconButton } from "../ui/buttons.tsx";

export function UploadButton({ onFiles }: { onFiles(files: File[]): void }): JSX.Element {
  const { readOnly } = useSession();
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <input
        ref={picker}
        type="file"
        hidden
        multiple
        onChange={({ currentTarget: input }) => {
          onFiles([...(input.files ?? [])]);
          input.value = "";
        }}
      />
      <IconButton
        icon="upload"
        label="Upload files"
        disabled={Boolean(readOnly)}
        onClick={() => picker.current?.click()}
      />
    </>
  );
}
