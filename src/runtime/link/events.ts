import type { LinkEnd } from "./link.js";

/** What a link does. Times are in milliseconds. */
export type LinkEvent =
  /** The handshake has found the link a partner. */
  | { readonly type: "link-opened"; readonly peer: string }
  /** Also for a link that never opened. */
  | { readonly type: "link-ended"; readonly peer: string; readonly why: LinkEnd; readonly detail: string | undefined }
  /** A segment of this size has been sent again. */
  | { readonly type: "repeat"; readonly peer: string; readonly bytes: number }
  | { readonly type: "round-trip"; readonly peer: string; readonly latest: number; readonly smoothed: number };

/** A live link as it stands. */
export interface PeerStats {
  readonly peer: string;
  /** Smoothed, in milliseconds, once one has been measured. */
  readonly roundTrip: number | undefined;
  /** Bytes that may be in flight. */
  readonly congestionWindow: number;
  /** Bytes queued or in flight. */
  readonly backlog: number;
  /** Segments sent again. */
  readonly repeats: number;
}
