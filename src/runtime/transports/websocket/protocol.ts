// What the two ends of a WebSocket connection say besides datagrams. docs/wire-format.md describes it.

export const SUBPROTOCOL = "psc.v1";

/** The client's first frame, as JSON. */
export interface Introduction {
  readonly name: string;
  /** Drawn when the agent starts, and the same for each of its connections. */
  readonly session: string;
  readonly keys: boolean;
  /** The agent has had a connection before. */
  readonly again: boolean;
}

export const SESSION_DIGITS = 32;

/** The fields of a text frame. One that is no JSON object has none. */
export function fieldsOf(text: string): Partial<Record<string, unknown>> {
  try {
    return { ...(JSON.parse(text) as object) };
  } catch {
    return {};
  }
}

/** Close codes. Those from 4000 are ours (RFC 6455, 7.4.2), and end like the HTTP status of the same meaning. */
export const Close = {
  normal: 1000,
  goingAway: 1001,
  malformed: 4400,
  unauthenticated: 4401,
  forbidden: 4403,
  tooSlow: 4408,
  replaced: 4409,
  superseded: 4410,
  failed: 4500,
  unavailable: 4503,
} as const;

/** For the introduction, its answer, and the proof of a key, in milliseconds. */
export const OPENING_TIME = 10_000;
/** How long a close frame is given to be answered. */
export const CLOSING_TIME = 1000;

/** Each end looks this often in a `silence` at whether its connections are alive. It counts looks, as timers may be slowed. */
export const CHECKS_PER_SILENCE = 6;
/** The client asks with it whether the server is there, and gets the same back. A page cannot send or see a ping. */
export const HEARTBEAT = new Uint8Array(0);
