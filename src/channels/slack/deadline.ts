/** Slack wants an acknowledgement within 3 seconds. Nothing optional may take more of them than this. */
export const SPARE_MS = 1500;
