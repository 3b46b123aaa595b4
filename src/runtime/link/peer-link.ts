import { Malformed, type Reader, Writer } from "../bytes.js";
import { Account } from "./account.js";
import { Alarm } from "./alarm.js";
import { Transceiver, type Partner, type Shared } from "./transceiver.js";
import type { Report } from "./history.js";
import type { Debtor, Link, LinkEnd, LinkListener, Traits } from "./link.js";
import { MAX_PACKAGE } from "./marks.js";
import { Unpacker } from "./unpacker.js";

/** What a link needs of its endpoint. */
export interface LinkHost extends Shared {
  readonly listener: LinkListener;
  /** While the packages of a datagram are being taken, the links that have been given something to send, in order. */
  replying: PeerLink[] | undefined;
  /** Sends a hello, or ends the link if there is nowhere to send it. */
  hello(link: PeerLink): void;
  /** Whether the peer is now listed elsewhere than when the link found it. */
  hasMoved(link: PeerLink): boolean;
  /** Called as the link ends, before the listener hears of it. */
  forget(link: PeerLink): void;
}

const IDLE = "neither end had a use for it";
/** How many probe timeouts a goodbye is worth, once all data has arrived. */
const GOODBYE_TIMEOUTS = 6;
/** One that any IP path carries. */
const SMALL_SEGMENT = 440;
/** After this part of a silence without a word, a peer that could not report a restart is asked if it is still there. */
const PAUSE = 1 / 60;
/** A pause shorter than this many milliseconds is not worth looking the peer up for. */
const LEAST_PAUSE = 2;

/** The life of a link: when it sends, when it probes and how it ends. */
export class PeerLink implements Link {
  readonly peer: string;
  readonly transceiver: Transceiver;
  ended: LinkEnd | undefined;
  detail: string | undefined;
  traits: Traits | undefined;
  timedOut = false;
  toClient = false;
  /** Why the peer is said to refuse this agent, until it is heard from. */
  refusal: string | undefined;
  heardAt: number;
  /** How often the peer has been asked, since it was last heard from, whether the link may end. */
  inquiries = 0;

  private readonly host: LinkHost;
  private readonly unpacker: Unpacker;
  private readonly alarm: Alarm;
  private readonly account: Account;
  private writer = new Writer();
  private debtors: Debtor[] = [];
  private settleAt = Infinity;
  private waiters: { level: number; task: () => void }[] = [];
  private flushing = false;
  private greeted = false;
  private announced = false;
  /** Why it has no connection, until the peer is heard again. */
  private suspension: string | undefined;
  /** Whether the stream has had its end mark. */
  private sealed = false;
  private closeBy = Infinity;

  constructor(host: LinkHost, peer: string) {
    this.host = host;
    this.peer = peer;
    this.unpacker = new Unpacker((content) => host.listener.receive(this, content));
    this.transceiver = new Transceiver(host, peer, this.unpacker);
    this.heardAt = host.wire.clock.now();
    const evict = (why: LinkEnd, detail: string): void => this.end(why, detail);
    this.account = new Account(host.memoryLimit, this.transceiver, this.unpacker, evict, this.heardAt);
    this.alarm = new Alarm(host.wire.clock, (late) => this.ring(late));
  }

  get backlog(): number {
    return this.transceiver.sender.backlog;
  }

  get left(): boolean {
    return this.unpacker.hasEndMark;
  }

  begin(): Writer {
    this.writer.reset();
    return this.writer;
  }

  commit(quiet: boolean, lane: number): void {
    const { writer } = this;
    if (this.ended || this.sealed) return;
    if (writer.length > MAX_PACKAGE) throw new RangeError(`a package may have at most ${MAX_PACKAGE} bytes`);
    this.transceiver.sender.queue(writer, quiet, lane);
    writer.reset();
    this.flushSoon();
  }

  owe(debtor: Debtor): void {
    if (this.ended || this.debtors.push(debtor) > 1) return;
    this.settleAt = this.host.wire.clock.now() + this.transceiver.sender.roundTrip.ownAckDelay;
    this.flushSoon();
  }

  drained(level: number, task: () => void): void {
    if (this.ended || this.backlog <= level) this.host.wire.clock.soon(task);
    else this.waiters.push({ level, task });
  }

  /** Whether nothing is lost here if the link ends. */
  get unused(): boolean {
    return this.backlog === 0 && !this.transceiver.closing && !this.host.listener.needs(this);
  }

  /** Asks the peer whether the link may end. One that agrees ends it, and says so. */
  inquire(): void {
    if (!this.transceiver.partner) return this.end("closed", IDLE);
    this.transceiver.sendIdle(this.host.wire.clock.now());
    // Only a hello finds a peer that has restarted, or renews keys that have lapsed.
    if (this.inquiries++ > 0) this.host.hello(this);
  }

  /** Ends the link once the peer has everything. Without `drain`, takes no more packages, not even in this instant. */
  close(drain: boolean, patience = Infinity): void {
    this.transceiver.closing = true;
    this.sealed = !drain;
    this.closeBy = this.host.wire.clock.now() + Math.min(patience, 2 * this.host.silence);
    this.flushSoon();
  }

  /** `welcomedAt` is for a partner that has called us. */
  bind(partner: Partner, traits: Traits, welcomedAt?: number): void {
    const { transceiver } = this;
    const { extended } = traits;
    const { sender } = transceiver;
    // What was laid out for an earlier partner may be in fragments, or cut for another path. That partner took none of it.
    const tooNew = !extended && sender.packer.fragments && sender.packer.lanes;
    if (tooNew || (sender.path ?? partner.path) !== partner.path) {
      const all = sender.undelivered(() => false);
      return this.end("restarted", undefined, all);
    }
    transceiver.partner = partner;
    this.toClient = partner.path.serves;
    sender.packer.fragments = extended;
    this.refusal = undefined;
    this.heardAt = this.host.wire.clock.now();
    sender.greeted(partner.path, welcomedAt, this.heardAt);
    if (!this.announced) this.host.wire.onEvent?.({ type: "link-opened", peer: this.peer });
    this.announced = true;
    this.traits = traits;
    this.host.listener.opened?.(this, () => sender.undelivered(() => false));
    this.flushSoon();
  }

  /** Looks for a partner again. Sound only where the last one is known to have taken nothing from this link. */
  unbind(): void {
    this.transceiver.partner = undefined;
    this.greeted = false;
    this.flushSoon();
  }

  /** Its connection has broken. What is queued from now on waits, and so can go to a peer that has restarted. */
  suspend(detail: string): void {
    this.suspension = detail;
    if (!this.transceiver.partner) return;
    this.transceiver.sender.check(this.host.wire.clock.now());
    this.flushSoon();
  }

  /** It has a connection again. The answer to the packet shows what was lost, and that to the hello whether the peer is the same. */
  resume(): void {
    this.suspension = undefined;
    this.transceiver.send(undefined, this.host.wire.clock.now(), true);
    if (this.transceiver.partner || this.greeted) this.host.hello(this);
  }

  loseConnection(why: LinkEnd, detail: string): void {
    this.timedOut = true;
    this.end(why, detail);
  }

  /** Takes a packet from the partner. If it is to be dropped, says so or throws `Malformed`. */
  receive(packet: Reader): boolean {
    const { transceiver } = this;
    const now = this.host.wire.clock.now();
    if (!transceiver.read(packet, now, this.account)) return false;
    this.host.wire.granularity.read(now);
    this.heardAt = now;
    this.inquiries = 0;
    this.suspension = undefined;
    this.refusal = undefined;
    const { backlog, host } = this;
    const outer = host.replying;
    const replying: PeerLink[] = (host.replying = []);
    try {
      transceiver.deliver();
    } catch (error) {
      this.end("misbehaved", error instanceof Error ? error.message : undefined);
      if (!(error instanceof Malformed)) throw error;
    } finally {
      host.replying = outer;
      if (!this.ended) this.account.update(this.backlog - backlog);
      for (const link of replying) link.flushing = false;
      this.proceed(replying, replying.length > 0 ? host.wire.clock.now() : now);
    }
    return true;
  }

  private proceed(replying: readonly PeerLink[], now: number): void {
    const { transceiver } = this;
    for (const link of replying) link.reply(now);
    if (this.ended) return;
    if (this.finished) return this.finish(now);
    if (transceiver.partnerIdle && transceiver.sender.packer.size === 0 && this.unused) return this.end("closed", IDLE);
    if (this.waiters.length > 0) this.wake();
    if (!replying.includes(this)) this.reply(now);
  }

  /**
   * Sends what a datagram has called for without waiting for the end of this instant, by Nagle's rule: everything if
   * nothing is in flight, and otherwise full segments, on which the peer can work while its other datagrams are read.
   */
  private reply(now: number): void {
    const { transceiver } = this;
    const { sender, receiver, partner, closing } = transceiver;
    if (this.ended) return;
    // A socket that delivers from inside `send` would never come back from a dialogue.
    if (sender.ready && partner && !closing && !this.host.wire.sending && !this.doubts(now)) {
      const fullOnly = sender.congestion.inFlight > 0;
      if (!fullOnly) this.settleWithoutFlush();
      transceiver.transmit(now, fullOnly);
    }
    if (this.flushing) return;
    // An acknowledgement gets a timer only if it has found no ride by the end of this instant.
    if (sender.ready || receiver.ackAt < Infinity || this.debtors.length > 0 || closing || !partner) this.flushSoon();
    else this.setAlarm(now);
  }

  /** For a caller that is about to send. */
  private settleWithoutFlush(): void {
    const { flushing } = this;
    this.flushing = true;
    try {
      this.settle();
    } finally {
      this.flushing = flushing;
    }
  }

  /**
   * Ends a link that the peer no longer has, and gives back what it cannot have taken. `inPlace` is whether the report
   * comes from where the segments went: only there did one process have to end before the other began.
   */
  lose(why: LinkEnd, detail: string | undefined, report?: Report, inPlace = false): void {
    const { sender, partner, closing } = this.transceiver;
    if (closing) return this.end(why, detail);
    // A partner that has answered since shows that two processes have shared the address.
    const successor = report !== undefined && inPlace && sender.provenAt <= report.since;
    const since = successor ? report.since + 2 * this.host.wire.granularity.readings : Infinity;
    const taken = report?.link?.id === partner?.id ? report?.link?.taken : undefined;
    const undelivered = sender.undelivered(({ number, firstAt, state }) =>
      taken === undefined ? firstAt <= since || state === "acknowledged" : number < taken,
    );
    this.end(why, detail, undelivered);
  }

  end(why: LinkEnd, detail?: string, undelivered: readonly Uint8Array[] = []): void {
    if (this.ended) return;
    this.ended = why;
    this.detail = detail;
    this.alarm.cancel();
    this.transceiver.sender.clear();
    this.transceiver.receiver.clear();
    this.account.close();
    this.debtors = [];
    this.host.forget(this);
    for (const { task } of this.waiters.splice(0)) this.host.wire.clock.soon(task);
    this.host.wire.onEvent?.({ type: "link-ended", peer: this.peer, why, detail });
    this.host.listener.end(this, why, undelivered);
  }

  /** Of two ends that close at once, each stays until the other's data is in. */
  private get finished(): boolean {
    const { transceiver, unpacker } = this;
    if (!transceiver.closing) return unpacker.done;
    return this.sealed && this.backlog === 0 && (unpacker.done || !transceiver.partnerClosing);
  }

  private finish(now: number): void {
    // Twice, because the socket may be gone when the peer asks again.
    if (this.unpacker.done) for (let i = 0; i < 2; i++) this.transceiver.send(undefined, now);
    this.lose("closed", undefined);
  }

  private flushSoon(): void {
    if (this.flushing) return;
    this.flushing = true;
    if (this.host.replying) this.host.replying.push(this);
    else this.host.wire.clock.soon(this.flush);
  }

  private readonly flush = (): void => {
    const { transceiver } = this;
    const now = this.host.wire.clock.now();
    const sends = transceiver.sender.ready || transceiver.receiver.ackAt <= now || transceiver.closing;
    this.flushing = false;
    if (sends || this.settleAt <= now) this.settleWithoutFlush();
    if (this.ended) return;
    if (transceiver.closing && !transceiver.partner && this.backlog === 0) return this.end("closed");
    if (transceiver.closing && !this.sealed) {
      this.sealed = true;
      transceiver.sender.packer.seal();
    }
    if (this.suspension && this.onlyGoodbyeLeft && transceiver.sender.packer.size === 1) return this.end("closed");
    if (transceiver.partner && this.doubts(now) && transceiver.sender.check(now)) transceiver.send(undefined, now);
    if (transceiver.partner) transceiver.transmit(now);
    else if (!this.greeted && this.backlog > 0) {
      this.greeted = true;
      transceiver.sender.greet(now);
      this.host.hello(this);
    }
    if (this.waiters.length > 0) this.wake();
    this.setAlarm(now);
  };

  /** Whether a restart now would leave it unknown who took the next segment. It is then held back for a round trip. */
  private doubts(now: number): boolean {
    const { sender, closing, confirmed } = this.transceiver;
    const pause = now - this.heardAt;
    const { smoothed } = sender.roundTrip;
    if (pause < LEAST_PAUSE || pause <= smoothed) return false;
    if (closing || !confirmed || sender.checking || sender.packer.uncut === 0) return false;
    if (!sender.packer.fragments && pause > Math.max(PAUSE * this.host.silence, 4 * smoothed)) return true;
    return this.host.hasMoved(this);
  }

  private settle(): void {
    const { debtors } = this;
    if (debtors.length === 0) return;
    this.debtors = [];
    this.settleAt = Infinity;
    for (const debtor of debtors) debtor.settle();
  }

  private wake(): void {
    const { backlog, waiters } = this;
    if (waiters.every(({ level }) => backlog > level)) return;
    this.waiters = waiters.filter(({ level }) => backlog > level);
    for (const { level, task } of waiters) if (backlog <= level) task();
  }

  private setAlarm(now: number): void {
    if (this.ended) return;
    const { sender, receiver, pacer } = this.transceiver;
    let deadline = Math.min(receiver.ackAt, this.settleAt, sender.lossAt, pacer.resumeAt, this.closeBy);
    if (sender.expecting) deadline = Math.min(deadline, sender.probeAt, sender.progressAt + this.host.silence);
    this.alarm.ringBy(deadline, now);
  }

  private ring(late: number): void {
    const { sender } = this.transceiver;
    const now = this.host.wire.clock.now();
    this.host.wire.granularity.rang(late);
    // Time in which this process did not run is not the peer's silence.
    sender.progressAt = Math.min(now, sender.progressAt + late);
    if (now >= this.closeBy || (sender.expecting && now >= sender.progressAt + this.host.silence)) return this.giveUp();
    if (sender.lossAt <= now) sender.detectLoss(now);
    else if (sender.expecting && sender.probeAt <= now) this.probe(now);
    else if (!sender.expecting) {
      sender.packer.outbox.trim();
      this.account.trim();
      if (this.writer.storage.length > 2 ** 16) this.writer = new Writer();
    }
    if (this.flushing) return;
    this.flushing = true;
    this.flush();
  }

  private get onlyGoodbyeLeft(): boolean {
    return this.sealed && this.backlog === 1;
  }

  private giveUp(): void {
    if (this.onlyGoodbyeLeft) return this.end("closed");
    const { progressAt, oldestBytes } = this.transceiver.sender;
    const choked =
      !this.transceiver.partner?.path.reliable &&
      this.heardAt > progressAt + this.host.silence / 2 &&
      oldestBytes > SMALL_SEGMENT;
    const hint = "it is heard, but large datagrams do not reach it; the path must carry 1200 bytes";
    this.timedOut = true;
    if (!this.traits) this.host.listener.unanswered?.(this, () => this.transceiver.sender.undelivered(() => false));
    const absent = this.toClient && !this.traits ? "it has not connected, and no other transport lists it" : undefined;
    this.end("silent", this.refusal ?? this.suspension ?? (choked ? hint : absent));
  }

  private probe(now: number): void {
    const { transceiver } = this;
    if (this.onlyGoodbyeLeft && transceiver.sender.timeouts >= GOODBYE_TIMEOUTS) return this.giveUp();
    this.settle();
    const segments = transceiver.sender.timeOut(now);
    for (const segment of segments) transceiver.send(segment, now);
    if (segments.length === 0) transceiver.send(undefined, now, true);
    // Until there is a partner, the two probes are both hellos.
    if (!transceiver.partner) this.host.hello(this);
    // A peer that has restarted ignores data, but answers a hello. One timeout is too common to be worth asking.
    if (!this.ended && (!transceiver.partner || transceiver.sender.timeouts > 1)) this.host.hello(this);
  }
}
