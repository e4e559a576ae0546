export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatSize(bytes: number): string {
  if (bytes < 1024) return counted(bytes, "byte");
  const [unit, name] = bytes < 1024 ** 2 ? [1024, "KiB"] : [1024 ** 2, "MiB"];
  // Rounded up, so that a file just over a limit does not read as equal to it.
  return `${Math.ceil((bytes / unit) * 10) / 10} ${name}`;
}
