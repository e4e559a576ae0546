import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Question } from "../../client/playground-types.ts";
import { useAction } from "../hooks/action.ts";
import { isSubmit, MODIFIER, useLatest } from "../hooks/listener.ts";
import { useSession } from "../shell/session.tsx";
import { IconButton } from "../ui/buttons.tsx";
import { Icon } from "../ui/icon.tsx";
import { Problem } from "../ui/notices.tsx";
import { type Attached, attach, IMAGE_TYPES } from "./attachments.ts";

const ID = "composer";

export const focusComposer = (): void => document.getElementById(ID)?.focus();

interface Props {
  text: string;
  onText(text: string): void;
  /** An answer is under way. */
  busy: boolean;
  onSend(question: Question): Promise<void>;
  onStop(): void;
}

export function Composer({ text, onText, busy, onSend, onStop }: Props): JSX.Element {
  const { readOnly } = useSession();
  const [images, setImages] = useState<Attached[]>([]);
  const [refused, setRefused] = useState<unknown>();
  const sending = useAction();
  const picker = useRef<HTMLInputElement>(null);
  const typed = useLatest(text);
  const ready = !busy && !sending.busy && (text.trim() !== "" || images.length > 0);

  function add(files: FileList | null | undefined, event?: Event): void {
    if (!files?.length) return;
    event?.preventDefault();
    attach([...files], images).then(({ taken, refusals }) => {
      setImages((before) => [...before, ...taken]);
      setRefused(refusals.join(" "));
    }, setRefused);
  }

  async function send(event: Event): Promise<void> {
    event.preventDefault();
    if (!ready) return;
    onText("");
    setImages([]);
    setRefused(undefined);
    if (await sending.run(() => onSend({ text, images: images.map(({ name, url }) => ({ name, url })) }))) return;
    // It comes back, ahead of whatever has been typed since.
    onText([text, typed.current].filter(Boolean).join("\n\n"));
    setImages((since) => [...images, ...since]);
  }

  return (
    <>
      <Problem error={refused || sending.error} />
      <form
        class="composer"
        onSubmit={send}
        onDragOver={(event) => event.preventDefault()}
        onDrop={(event) => add(event.dataTransfer?.files, event)}
      >
        {images.length > 0 && (
          <ul class="images" aria-label="Attached images">
            {images.map((image) => (
              <li key={image}>
                <img src={image.url} alt={image.name} />
                <IconButton
                  icon="close"
                  label={`Remove ${image.name}`}
                  onClick={() => setImages(images.filter((each) => each !== image))}
                />
              </li>
            ))}
          </ul>
        )}
        <textarea
          id={ID}
          rows={2}
          dir="auto"
          aria-label="Message"
          placeholder={readOnly ?? "Write a message"}
          disabled={Boolean(readOnly)}
          value={text}
          onInput={(event) => onText(event.currentTarget.value)}
          onKeyDown={(event) => isSubmit(event) && send(event)}
          // Cells of a spreadsheet come as text and as a picture of themselves.
          onPaste={(event) => event.clipboardData?.getData("text/plain") || add(event.clipboardData?.files, event)}
        />
        <div class="row">
          <input
            ref={picker}
            type="file"
            hidden
            multiple
            accept={IMAGE_TYPES.join()}
            onChange={({ currentTarget: input }) => {
              add(input.files);
              input.value = "";
            }}
          />
          <IconButton
            icon="image"
            label="Attach images"
            disabled={Boolean(readOnly)}
            onClick={() => picker.current?.click()}
          />
          <span class="grow" />
          <span class="muted small wide-only">{MODIFIER}+Enter sends</span>
          {busy ? (
            <button key="stop" type="button" disabled={Boolean(readOnly)} onClick={onStop}>
              <Icon name="stop" /> Stop
            </button>
          ) : (
            <button key="send" type="submit" class="primary" disabled={!ready}>
              <Icon name="send" /> Send
            </button>
          )}
        </div>
      </form>
    </>
  );
}
