// Whether the events that have come since a version refuse a move with that version.
import type { OpenChoice } from "../runtime/host/handles/handle.js";

/**
 * Under a fast stream, or in a busy region, every version is stale by the time that a move has it. So such events
 * refuse a choice once, and not again if the program has polled since.
 */
export class Staleness {
  /** The version of the last event, and of the last that was not streamed. */
  private eventAt = 0;
  private unstreamedAt = 0;
  /** The version at which a move for each was first refused as stale. */
  private readonly refusedAt = new WeakMap<OpenChoice<string>, number>();
  /** By move, the version with which it has last lost. The choice is a new one by then. */
  private readonly lostAt = new Map<string, number | undefined>();

  noteEvent(version: number, isStreamed: boolean): void {
    this.eventAt = version;
    if (!isStreamed) this.unstreamedAt = version;
  }

  noteRefusal(choice: OpenChoice<string> | undefined, version: number): void {
    if (choice && !this.refusedAt.has(choice)) this.refusedAt.set(choice, version);
  }

  noteLoss(move: string, version: number | undefined): void {
    this.lostAt.set(move, version);
  }

  /** Its last try lost, and only streamed messages have come since. Over a slow network, one is always on its way. */
  hasLostToStream(move: string): boolean {
    const version = this.lostAt.get(move);
    return version !== undefined && version >= this.unstreamedAt && this.hasEventsSince(version);
  }

  hasEventsSince(version: number): boolean {
    return this.eventAt > version;
  }

  /** The move may be made although its version is old. */
  isRetry(choice: OpenChoice<string> | undefined, version: number): boolean {
    if (!choice || version < (this.refusedAt.get(choice) ?? Infinity)) return false;
    return choice.interrupts === true || version >= this.unstreamedAt;
  }
}
