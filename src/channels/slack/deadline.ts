/** Slack wants an acknowledgement within 3 seconds. Nothing optional may take more of them than this. */
export const SPARE_MS = 1500;

/** Waits for `work`, but no longer than `ms`. The work goes on. */
export async function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((resolve) => {
    timer = setTimeout(resolve, ms);
  });
  await Promise.race([work, late]).finally(() => clearTimeout(timer));
}
