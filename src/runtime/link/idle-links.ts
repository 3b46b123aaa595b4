import type { Clock, Timer } from "../clock.js";
import type { PeerLink } from "./peer-link.js";

/** After how many silences without a word a link is idle. */
const IDLE_SILENCES = 4;
/** How often, within one silence, its peer is asked whether the link may end. */
const INQUIRIES = 8;

/** Ends the links that neither end needs, and those whose peer is dead. Its one timer keeps no process alive. */
export class IdleLinks {
  private timer: Timer | undefined;
  private sweepAt = Infinity;

  constructor(
    private readonly links: ReadonlyMap<string, PeerLink>,
    private readonly clock: Clock,
    private readonly silence: number,
  ) {}

  /** To be called when a link has come or gone. */
  update(): void {
    if (this.links.size > 0) return this.sweepBy(this.clock.now() + IDLE_SILENCES * this.silence);
    this.timer?.cancel();
    this.sweepAt = Infinity;
  }

  /** Treats a link as idle from now on, since its place is wanted. */
  hasten(link: PeerLink): void {
    if (link.inquiries > 0 || !link.unused) return;
    link.inquire();
    this.sweepBy(this.clock.now() + this.silence / INQUIRIES);
  }

  private sweepBy(time: number): void {
    if (time >= this.sweepAt) return;
    this.timer?.cancel();
    this.sweepAt = time;
    this.timer = this.clock.after(time - this.clock.now(), () => this.sweep(), true);
  }

  private sweep(): void {
    const { silence } = this;
    const now = this.clock.now();
    let next = Infinity;
    this.sweepAt = Infinity;
    for (const link of this.links.values()) {
      const idleAt = link.inquiries > 0 ? now : link.heardAt + IDLE_SILENCES * silence;
      if (idleAt > now) next = Math.min(next, idleAt);
      else if (!link.unused) {
        link.inquiries = 0;
        next = Math.min(next, now + IDLE_SILENCES * silence);
      } else if (link.inquiries >= INQUIRIES) {
        link.timedOut = true;
        link.end("silent");
      } else {
        link.inquire();
        next = now;
      }
    }
    if (this.links.size > 0)
      this.sweepBy(Math.max(Math.min(next, now + IDLE_SILENCES * silence), now + silence / INQUIRIES));
  }
}
