import type { JSX } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import { UploadButton } from "../desk/upload.tsx";
import { DeskContext, DRAGGED_PATH } from "../desk/use-desk.ts";
import { useAction } from "../hooks/action.ts";
import { isSubmit, MODIFIER } from "../hooks/listener.ts";
import { Dictate } from "../roles/dictate.tsx";
import { useSession } from "../shell/session.tsx";
import { IconButton } from "../ui/buttons.tsx";
import { FilePicker } from "../ui/file-picker.tsx";
import { Icon } from "../ui/icon.tsx";
import { Problem } from "../ui/notices.tsx";
import { attach, IMAGE_TYPES } from "./attachments.ts";
import type { Playground } from "./use-playground.ts";

const ID = "composer";

/** On a phone that would bring up the keyboard over what there is to read. */
export function focusComposer(): void {
  if (!matchMedia("(pointer: coarse)").matches) document.getElementById(ID)?.focus();
}

export function Composer({ playground, onStop }: { playground: Playground; onStop(): void }): JSX.Element {
  const { readOnly } = useSession();
  const desk = useContext(DeskContext);
  const { compose, thread } = playground;
  const { unsent, busy } = thread;
  const { text, images } = unsent;
  const [refused, setRefused] = useState<unknown>();
  const sending = useAction();
  const questions = desk?.requests.filter(({ kind }) => kind === "question") ?? [];
  const question = questions.length === 1 ? questions[0] : undefined;
  const ready = !busy && !sending.busy && !desk?.uploading && (text.trim() !== "" || images.length > 0);

  useLayoutEffect(() => {
    // Not from under someone who is moving through the sidebar's tabs.
    if (document.activeElement?.getAttribute("role") !== "tab") focusComposer();
  }, []);

  function add(files: FileList | readonly File[] | undefined, event?: Event): void {
    if (!files?.length) return;
    event?.preventDefault();
    const attached = [...files].filter(({ type }) => !desk || IMAGE_TYPES.includes(type));
    const uploaded = [...files].filter((file) => !attached.includes(file));
    if (uploaded.length > 0) upload(uploaded);
    attach(attached, images).then(({ taken, refusals }) => {
      compose({ images: [...unsent.images, ...taken] });
      setRefused(refusals.join(" "));
    }, setRefused);
  }

  const upload = (files: readonly File[]): unknown => desk?.upload(files).then(desk.mention);

  function drop(event: DragEvent): void {
    const path = event.dataTransfer?.getData(DRAGGED_PATH);
    if (path) {
      event.preventDefault();
      desk?.mention([path]);
      focusComposer();
    } else add(event.dataTransfer?.files, event);
  }

  async function send(event: Event): Promise<void> {
    event.preventDefault();
    if (question && text.trim()) {
      if (await sending.run(async () => desk?.resolve(question, { answer: text })))
        compose({ text: unsent.text.replace(text, "") });
      return;
    }
    if (!ready) return;
    compose({ text: "", images: [], refusals: [] });
    setRefused(undefined);
    focusComposer();
    if (await sending.run(() => playground.ask({ text, images: images.map(({ name, url }) => ({ name, url })) })))
      return;
    // It comes back, ahead of whatever has been typed since.
    compose({ text: [text, unsent.text].filter(Boolean).join("\n\n"), images: [...images, ...unsent.images] });
  }

  return (
    <>
      <Problem error={refused || sending.error} />
      <form class="composer" onSubmit={send} onDragOver={(event) => event.preventDefault()} onDrop={drop}>
        {images.length > 0 && (
          <ul class="images" aria-label="Attached images">
            {images.map((image) => (
              <li key={image}>
                <img src={image.url} alt={image.name} />
                <IconButton
                  icon="close"
                  label={`Remove ${image.name}`}
                  onClick={() => compose({ images: images.filter((each) => each !== image) })}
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
          onInput={(event) => compose({ text: event.currentTarget.value })}
          onKeyDown={(event) => isSubmit(event) && send(event)}
          // Cells of a spreadsheet come as text and as a picture of themselves.
          onPaste={(event) => event.clipboardData?.getData("text/plain") || add(event.clipboardData?.files, event)}
        />
        <div class="row">
          <FilePicker multiple accept={IMAGE_TYPES.join()} onFiles={add}>
            {(choose) => (
              <IconButton icon="image" label="Attach images" disabled={Boolean(readOnly)} onClick={choose} />
            )}
          </FilePicker>
          {desk && <UploadButton onFiles={upload} />}
          <Dictate
            onText={(spoken) => compose({ text: [unsent.text.trimEnd(), spoken].filter(Boolean).join(" ") })}
            onError={setRefused}
          />
          <span class="grow">{desk?.uploading && <span class="state busy">Uploading</span>}</span>
          <span class="muted small wide-only">
            {MODIFIER}+Enter {question ? "answers" : "sends"}
          </span>
          {busy ? (
            <button
              key="stop"
              type="button"
              disabled={Boolean(readOnly)}
              // The second half of a double click on Send lands here.
              onClick={(event) => event.detail > 1 || onStop()}
            >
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
