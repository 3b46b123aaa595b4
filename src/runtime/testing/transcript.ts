// What has happened in a conversation: its events in the order sent, and what each agent's handlers have been told.
import type { TracedEvent } from "../core/trace.js";
import { namedIn } from "./recruits.js";

export interface TranscriptEvent {
  readonly from: string;
  /** Bytes in a payload are written as lists of numbers. */
  readonly sends: readonly { readonly message: string; readonly to: readonly string[]; readonly payload?: unknown }[];
  /** It is the first event of an interrupt. */
  readonly interrupts?: true;
  readonly decides?: readonly string[];
  readonly picks?: Readonly<Record<string, readonly string[]>>;
}

export interface ReceivedMessage {
  readonly from: string;
  readonly message: string;
}

/** What has become of an agent, and how many events had happened by then. */
export interface Failure {
  readonly agent: string;
  readonly events: number;
}

export class Transcript {
  readonly events: TranscriptEvent[] = [];
  /** How many notices have been sent, one for each agent reached. They are in neither `events` nor `views`. */
  notices = 0;
  readonly views: Map<string, ReceivedMessage[]>;
  /** By recipient and sender, the messages of `events` that no handler has been told of yet. */
  private readonly pending = new Map<string, Map<string, number>>();
  private readonly dropped = new Set<string>();
  private readonly failed = new Set<string>();
  /** Those of them whose region has since been interrupted. */
  private ignored: ReadonlySet<string> = new Set();
  private frozen = false;

  constructor(agents: readonly string[]) {
    this.views = new Map(agents.map((agent) => [agent, []]));
  }

  /** Whether every message has reached its recipient's handlers, unless that has been dropped or its sender has failed. */
  get delivered(): boolean {
    for (const agent of this.pending.keys()) if (this.isUnreached(agent)) return false;
    return true;
  }

  /** Those that keep it from being `delivered`. */
  get unreached(): string[] {
    return [...this.pending.keys()].filter((agent) => this.isUnreached(agent));
  }

  isDropped(agent: string): boolean {
    return this.dropped.has(agent);
  }

  add(from: string, event: TracedEvent, interrupts?: true): void {
    const { move, sends, picks, notices } = event;
    if (this.ignored.has(from)) return;
    if (interrupts) this.ignored = new Set(this.failed);
    for (const { agent } of namedIn(event)) if (!this.views.has(agent)) this.views.set(agent, []);
    this.notices += notices.size;
    if (move.acts.length === 0) return;
    // Until it hears of its drop, a member can still decide in private. The hub never accepts that.
    if (this.dropped.has(from) && sends.every(({ to }) => to.length === 0)) return;
    const decides = move.acts.flatMap((act) => ("decides" in act ? [act.decides] : []));
    this.events.push({
      from,
      sends: sends.map(({ message, to, payload }) => ({ message, to, ...payloadOf(payload) })),
      ...(interrupts && { interrupts }),
      ...(decides.length > 0 && { decides }),
      ...(picks.size > 0 && { picks: Object.fromEntries(picks) }),
    });
    for (const to of sends.flatMap((send) => send.to)) {
      const counts = this.pending.get(to) ?? new Map<string, number>();
      this.pending.set(to, counts.set(from, (counts.get(from) ?? 0) + 1));
    }
  }

  drop(agent: string): void {
    this.dropped.add(agent);
  }

  /** The last messages to it and from it may never arrive. */
  fail(agent: string): void {
    this.dropped.add(agent);
    this.failed.add(agent);
  }

  /** From now on, views take in only the messages of events that are already here. */
  freeze(): void {
    this.frozen = true;
  }

  received(agent: string, from: string, message: string): void {
    const counts = this.pending.get(agent);
    const count = counts?.get(from) ?? 0;
    if (count > 0 || !this.frozen) this.views.get(agent)?.push({ from, message });
    if (count > 1) counts?.set(from, count - 1);
    else if (counts?.delete(from) && counts.size === 0) this.pending.delete(agent);
  }

  private isUnreached(agent: string): boolean {
    if (this.dropped.has(agent)) return false;
    for (const sender of this.pending.get(agent)?.keys() ?? []) if (!this.failed.has(sender)) return true;
    return false;
  }
}

function payloadOf(payload: unknown): { payload?: unknown } {
  const text = JSON.stringify(payload, (_, value: unknown) => (value instanceof Uint8Array ? [...value] : value));
  return text === "{}" ? {} : { payload: JSON.parse(text) };
}
