// After a restart, a deadline waits for what peers sent before it, so that an answer given in time is not late.
import type { Clock, Timer } from "../clock.js";
import type { LiveConversation } from "../host/live-conversation.js";
import type { Channel } from "./channel.js";
import { Kind, type Envelope } from "./packages.js";

/** A peer that is down delays the deadline by this many milliseconds, or one silence if that is less. */
export const LONGEST_CATCH_UP = 3000;

interface Held {
  readonly channel: Channel;
  readonly envelope: Envelope;
  readonly sentAt: number;
}

export class CatchUp {
  private readonly held: Held[] = [];
  private readonly timer: Timer;
  private expired = false;
  private asked: Channel[];

  constructor(
    private readonly clock: Clock,
    channels: Iterable<Channel>,
    limit: number,
    onExpiry: () => void,
  ) {
    this.asked = [...channels].filter(({ isOpen }) => isOpen);
    for (const channel of this.asked) channel.ask();
    this.timer = clock.after(limit, () => {
      this.expired = true;
      onExpiry();
    });
  }

  get isDone(): boolean {
    const { asked } = this;
    while (asked.length > 0 && !(asked.at(-1)?.asking && asked.at(-1)?.isOpen)) asked.pop();
    return this.expired || asked.length === 0;
  }

  /** Keeps back a package that was sent after the deadline, or behind such a one. */
  holds({ state }: LiveConversation, channel: Channel, envelope: Envelope): boolean {
    const sentAt = this.clock.now() - envelope.age;
    const late = sentAt >= (state.wakeAt ?? Infinity) || envelope.number > channel.received + 1;
    if (late && envelope.kind === Kind.numbered) this.held.push({ channel, envelope, sentAt });
    return late && envelope.kind === Kind.numbered;
  }

  /** Gives the conversation its deadlines and the late packages, in the order of their times. */
  finish(live: LiveConversation, receive: (channel: Channel, envelope: Envelope) => void): void {
    this.cancel();
    const passUntil = (time: number): void => {
      for (let due; (due = live.state.wakeAt ?? Infinity) <= time && due !== Infinity;) {
        live.apply({ type: "deadline" });
        if ((live.state.wakeAt ?? Infinity) <= due) break;
      }
    };
    for (const { channel, envelope, sentAt } of this.held) {
      passUntil(sentAt);
      receive(channel, envelope);
    }
    live.wakeAt(live.state.wakeAt);
  }

  cancel(): void {
    this.timer.cancel();
    for (const channel of this.asked) channel.asking = false;
  }
}
