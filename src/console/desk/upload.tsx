import type { JSX } from "preact";
import { useSession } from "../shell/session.tsx";
import { IconButton } from "../ui/buttons.tsx";
import { FilePicker } from "../ui/file-picker.tsx";

export function UploadButton({ onFiles }: { onFiles(files: File[]): void }): JSX.Element {
  const { readOnly } = useSession();
  return (
    <FilePicker multiple onFiles={onFiles}>
      {(choose) => <IconButton icon="upload" label="Upload files" disabled={Boolean(readOnly)} onClick={choose} />}
    </FilePicker>
  );
}
