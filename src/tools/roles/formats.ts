/** By the extension that goes with each: how its first bytes read as Latin-1. */
type Signatures = Readonly<Record<string, RegExp>>;

const IMAGES: Signatures = { png: /^\x89PNG\r\n/, jpg: /^\xff\xd8\xff/, gif: /^GIF8[79]a/, webp: /^RIFF.{4}WEBP/s };

const SOUNDS: Signatures = {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: It is the first byte of every WebM file.
  webm: /^\x1aE\xdf\xa3/,
  ogg: /^OggS/,
  wav: /^RIFF.{4}WAVE/s,
  flac: /^fLaC/,
  m4a: /^.{4}ftypM4A/s,
  mp4: /^.{4}ftyp/s,
  mp3: /^(ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb])/,
};

function extensionOf(signatures: Signatures, bytes: Uint8Array): string | undefined {
  const head = String.fromCharCode(...bytes.subarray(0, 12));
  return Object.entries(signatures).find(([, pattern]) => pattern.test(head))?.[0];
}

export const IMAGE_FORMATS = "PNG, JPEG, GIF or WebP";
export const SOUND_FORMATS = "WebM, Ogg, WAV, FLAC, M4A, MP4 or MP3";

export const imageExtension = (bytes: Uint8Array): string | undefined => extensionOf(IMAGES, bytes);
export const soundExtension = (bytes: Uint8Array): string | undefined => extensionOf(SOUNDS, bytes);
