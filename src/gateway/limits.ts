const MiB = 2 ** 20;
const SECOND = 1000;
const HOUR = 3600 * SECOND;

/** Sizes are in bytes and times in milliseconds. docs/gateway.md states them. */
export const LIMITS = {
  body: 16 * MiB,
  /** Of all the requests that are under way. */
  bodies: 256 * MiB,
  headers: 16 * 1024,
  connections: 4096,
  /** Polls that wait, and likewise moves. Fewer than `connections`, so that polls leave room for other requests. */
  waiting: 4000,
  /** Of those, for one conversation or for the list. */
  waitingForOne: 1000,
  headersTime: 10 * SECOND,
  requestTime: 60 * SECOND,
  responseTime: 60 * SECOND,
  idleTime: 120 * SECOND,
  pollTime: 30 * SECOND,
  open: 100_000,
  /** These four hold without a store. */
  events: 64 * MiB,
  allEvents: 512 * MiB,
  ended: 100_000,
  endedTime: HOUR,
  storedTime: 7 * 24 * HOUR,
};

export type Limits = Readonly<typeof LIMITS>;

export function sizeText(bytes: number): string {
  return bytes % MiB === 0 ? `${bytes / MiB} MiB` : `${bytes} bytes`;
}
