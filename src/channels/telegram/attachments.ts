import type { Message } from "grammy/types";
import type { InboundFile } from "../../run/messages.ts";
import { isImage } from "../media.ts";

interface Media {
  file_id: string;
  file_name?: string;
  mime_type?: string;
  file_size?: number;
}

function file(kind: InboundFile["kind"], media: Media, name: string, mime?: string): InboundFile {
  return {
    kind,
    name: media.file_name ?? name,
    mime: media.mime_type ?? mime,
    size: media.file_size,
    ref: media.file_id,
  };
}

export function fileOf({
  photo,
  voice,
  audio,
  video,
  video_note,
  animation,
  document,
}: Message): InboundFile | undefined {
  const largest = photo?.toSorted((a, b) => a.width * a.height - b.width * b.height).at(-1);
  if (largest) return file("image", largest, "photo.jpg", "image/jpeg");
  if (voice) return file("voice", voice, "voice.ogg", "audio/ogg");
  if (audio) return file("file", audio, "audio");
  const clip = video ?? video_note;
  if (clip) return file("file", clip, "video.mp4", "video/mp4");
  // An animation comes as a document too.
  const other = animation ?? document;
  return other && file(isImage(other.mime_type) ? "image" : "file", other, animation ? "animation.mp4" : "document");
}

function note(what: string, ...details: (string | undefined)[]): string {
  return `[${[what, details.filter(Boolean).join(", ")].filter(Boolean).join(": ")}]`;
}

/** Words for what is neither text nor a file. */
export function noteOf(message: Message): string | undefined {
  const { sticker, venue, location, contact, poll, dice, checklist } = message;
  if (sticker) return note("Sticker", sticker.emoji);
  if (location) return note("Location", venue?.title, venue?.address, `${location.latitude}, ${location.longitude}`);
  if (contact) return note("Contact", fullName(contact), contact.phone_number);
  if (poll) return note("Poll", `${poll.question} (${poll.options.map(({ text }) => text).join(" / ")})`);
  if (dice) return note("Dice", dice.emoji, String(dice.value));
  if (checklist)
    return note("Checklist", `${checklist.title} (${checklist.tasks.map(({ text }) => text).join(" / ")})`);
  if (message.rich_message) return note("Rich message, which cannot be read here");
  if (message.story) return note("Story");
  if (message.paid_media) return note("Paid media");
  return message.game && note("Game", message.game.title);
}

export function fullName({ first_name, last_name }: { first_name: string; last_name?: string }): string {
  return [first_name, last_name].filter(Boolean).join(" ");
}
