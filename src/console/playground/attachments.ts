import { MAX_QUESTION_IMAGE_BYTES } from "../../client/limits.ts";
import { formatSize } from "../../text/amounts.ts";

export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

export interface Attached {
  name: string;
  url: string;
  size: number;
}

export function dataUrlOf(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
}

/** Those that can join what is `there`, and a sentence on each that cannot. */
export async function attach(
  files: readonly File[],
  there: readonly Attached[],
): Promise<{ taken: Attached[]; refusals: string[] }> {
  const [taken, refusals]: [Attached[], string[]] = [[], []];
  for (const file of files) {
    const { name, type, size } = file;
    const total = [...there, ...taken].reduce((sum, each) => sum + each.size, size);
    if (!IMAGE_TYPES.includes(type) || size === 0) refusals.push(`${name} is not a PNG, JPEG, GIF or WebP image.`);
    else if (total > MAX_QUESTION_IMAGE_BYTES)
      refusals.push(`With ${name}, the images would come to more than ${formatSize(MAX_QUESTION_IMAGE_BYTES)}.`);
    else taken.push({ name, size, url: await dataUrlOf(file) });
  }
  return { taken, refusals };
}
