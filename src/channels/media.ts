/** The types that every vision model reads. */
export function isImage(mime: string | null | undefined): boolean {
  return /^image\/(jpeg|png|gif|webp)$/i.test(mime ?? "");
}
