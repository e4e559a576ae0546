export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatSize(bytes: number): string {
  if (bytes < 1024) return counted(bytes, "byte");
  const [unit, name] = bytes < 1024 ** 2 ? [1024, "KiB"] : [1024 ** 2, "MiB"];
  // Rounded up, so that a file just over a limit does not read as equal to it.
  return `${Math.ceil((bytes / unit) * 10) / 10} ${name}`;
}

/** Most runs cost less than a cent, so small sums keep three digits. */
export function formatUsd(usd: number): string {
  const decimals = usd >= 1 || usd === 0 ? 2 : Math.min(10, 2 - Math.floor(Math.log10(usd)));
  return `$${usd.toFixed(decimals).replace(/(\.\d\d+?)0+$/, "$1")}`;
}
