// One peer across its links: greets it, keeps a link up while a conversation needs it, and gives it up in the end.
import { causeOfEnd, type Cause } from "../abandonment.js";
import type { Clock } from "../clock.js";
import type { Link, LinkEnd } from "../link/link.js";
import { agree } from "./epochs.js";
import { Kind, writeGreeting, type Greeting } from "./packages.js";
import type { Loss, PeerRecord } from "./peer-record.js";
import type { RecentNames } from "./recent-names.js";

export const DEFAULT_PATIENCE = 7 * 24 * 3_600_000;
/** Between calls to a peer that is down, an agent pauses for this part of the time so far, up to so many silences. */
const PAUSE = 1 / 20;
const LONGEST_PAUSE = 10;

export const FORGOT = "its store has been wiped or rolled back";

export interface PeerHost {
  readonly name: string;
  readonly identity: string;
  readonly hasStore: boolean;
  readonly clock: Clock;
  readonly silence: number;
  /** When this process began. */
  readonly openedAt: number;
  /** As the agent was given it. */
  readonly patience: number | undefined;
  /** An agent without a store that is closing waits for nobody longer than a silence. */
  readonly closing: boolean;
  readonly stopped: boolean;
  link(peer: string): Link;
  /** Commits the peer's record, and wakes the sleeping conversations with it: all, or those that owe it packages. */
  save(peer: KnownPeer, wake?: "all" | "owed"): void;
  /** Its record is to go with the next row that is written. */
  sawMoreOf(peer: KnownPeer): void;
  forget(peer: KnownPeer): void;
  /** It has no link. Only so many such peers without a store are kept. */
  noteUnlinked(peer: KnownPeer): void;
  readonly lostWithoutStore: RecentNames;
}

/** A channel of a conversation that is in memory. */
export interface PeerUser {
  readonly needsPeer: boolean;
  /** The peer's epoch, or its link, has changed. */
  follow(): void;
  /** Sends all that awaits a receipt. */
  repeat(): void;
  /** When it is to repeat itself if no receipt has come. */
  readonly repeatAt: number;
  /** Takes back what went on the link, if the peer has surely had none of it. Says whether it has. */
  recall(link: Link, undelivered: ReadonlySet<number>): boolean;
  /** Moves to the present epoch if this process has made it and it has carried nothing. */
  renew(): void;
}

export class KnownPeer {
  readonly users = new Set<PeerUser>();
  link: Link | undefined = undefined;
  /** The two have agreed on an epoch over that link. */
  greeted = false;
  /** And that is committed, so packages may leave. */
  ready = false;
  /** Then its packages have no numbers, and its conversations last as long as the link. */
  isFirstRelease = false;
  /** A package of its has been dropped. */
  missed = false;
  /** It has said that it will not leave in good order. */
  leavesUnfinished = false;
  /** The `commits` of the last record that is committed. */
  committed: number;
  /** How many stored rows are listed under it. */
  listed = 0;
  private greeting: Greeting | undefined = undefined;
  private savedOn: Link | undefined = undefined;
  private heard = false;
  /** A call has failed since it was last heard. */
  private unanswered: Cause | undefined = undefined;
  private callAt = 0;

  constructor(
    private readonly host: PeerHost,
    readonly name: string,
    readonly record: PeerRecord,
  ) {
    this.committed = record.commits;
  }

  /** The name of the agent that knows it. */
  get self(): string {
    return this.host.name;
  }

  get hasStore(): boolean {
    return (this.record.patience ?? 0) > 0;
  }

  /** How long it is waited for, if it has a store. */
  get patience(): number {
    return this.host.patience ?? (this.record.patience || DEFAULT_PATIENCE);
  }

  get isNeeded(): boolean {
    if (this.listed > 0) return true;
    for (const user of this.users) if (user.needsPeer) return true;
    return false;
  }

  /** Whether the peer may have seen more of a conversation that began then than this agent's store has kept. */
  mayKnowMoreOf(startedAt: number): boolean {
    return startedAt < Math.min(this.record.lostBefore ?? -Infinity, this.host.openedAt);
  }

  /** A region waits to handle its failure. If it had no store when it was last given up, it is taken to have none now. */
  guard(): void {
    if (this.host.lostWithoutStore.has(this.name)) this.record.patience ??= 0;
  }

  /** Makes sure that there is a link, or an attempt at one. */
  call(): void {
    if (this.link || this.host.stopped) return;
    const link = this.host.link(this.name);
    this.link = link;
    this.send(Kind.keepAlive);
  }

  opened(link: Link): void {
    const { host, record } = this;
    this.link = link;
    if (!link.traits?.extended) {
      this.isFirstRelease = true;
      record.identity = "";
      record.patience = 0;
      record.epoch++;
      record.loss = lossBy("restarted", host.name);
      return this.proceed("all");
    }
    // A link that has changed partners still holds its greeting.
    if (this.greeting) return;
    const { epoch, commits, identity: knows, seen, seenIn, forgotBelow } = record;
    const patience = host.hasStore ? (host.patience ?? DEFAULT_PATIENCE) : 0;
    this.greeting = { identity: host.identity, patience, epoch, commits, knows, seen, seenIn, forgotBelow };
    writeGreeting(link.begin(), this.greeting);
    link.commit(false, 0);
  }

  greet(theirs: Greeting): void {
    const { host, record, greeting } = this;
    if (!greeting || this.greeted) return;
    const { epoch, forgetful } = agree(greeting, theirs);
    const broken = epoch !== record.epoch;
    const forgot = forgetful === "self" ? host.hasStore : this.hasStore;
    if (record.identity !== theirs.identity) record.seen = 0;
    record.identity = theirs.identity;
    record.patience = theirs.patience;
    host.lostWithoutStore.delete(this.name);
    if (broken) {
      record.epoch = epoch;
      record.loss = forgetful
        ? { ...lossBy("restarted", forgetful === "self" ? host.name : this.name, forgot ? FORGOT : undefined), forgot }
        : lossBy("silent", this.name, "one of the two has given the other up");
    }
    if (forgetful === "self") {
      record.forgotBelow = epoch;
      // An opening that seems never to have left may have, in the time that the store has lost.
      record.lostBefore = host.openedAt;
      if (theirs.knows === host.identity) record.commits = Math.max(record.commits, theirs.seen);
    }
    this.proceed(broken ? "all" : "owed");
    this.askAgain();
  }

  /** Something has come from it, after so many of its commits. */
  hear(commits = 0): void {
    const { record } = this;
    this.heard = true;
    if (commits <= record.seen) return;
    record.seen = commits;
    record.seenIn = record.epoch;
    this.host.sawMoreOf(this);
  }

  askAgain(): void {
    if (!this.missed || !this.greeted) return;
    this.missed = false;
    this.send(Kind.again);
  }

  /** Otherwise the end of the link would tell the peer that nothing is missing, and it would wait. */
  sayUnfinished(): void {
    this.send(Kind.unfinished);
  }

  repeat(): void {
    for (const user of this.users) user.repeat();
    if (this.listed > 0) this.host.save(this, "owed");
  }

  /** Its record goes into a commit. The count rises only once the peer has confirmed that nothing was rolled back. */
  saving(): void {
    if (this.greeted && this.host.hasStore) this.record.commits++;
    this.savedOn = this.greeted ? this.link : undefined;
  }

  saved(): void {
    this.committed = this.record.commits;
    if (this.ready || !this.link || this.savedOn !== this.link) return;
    this.ready = true;
    for (const user of this.users) user.follow();
  }

  /** `undelivered` are the tags of the conversations whose first package has surely not arrived. */
  ended(link: Link, why: LinkEnd, undelivered: ReadonlySet<number>): void {
    const { host, record, isFirstRelease } = this;
    const now = host.clock.now();
    const failed = link.timedOut || why === "unknown-peer";
    const recalled = failed ? [] : [...this.users].filter((user) => user.recall(link, undelivered));
    const cause = causeOfEnd(link, why);
    const inGoodOrder = why === "closed" && !this.leavesUnfinished;
    this.link = this.greeting = undefined;
    this.greeted = this.ready = this.isFirstRelease = this.leavesUnfinished = false;
    if (failed && record.downSince === undefined && this.isNeeded) {
      // A client can be known to be lost long before `silence`.
      record.downSince = now - (link.timedOut && !link.toClient ? host.silence : 0);
      host.save(this);
    }
    this.unanswered = failed ? cause : undefined;
    // A client that has never said that it has a store is most likely a page, or a peer that is missing from a list.
    if (failed && link.toClient) record.patience ??= 0;
    const gone = isFirstRelease || why === "misbehaved" || why === "replaced" || (link.left && !link.traits?.durable);
    if (gone || this.isOverdue(now)) this.giveUp({ cause, inGoodOrder }, recalled);
    const pause = Math.min(PAUSE * (now - (record.downSince ?? now)), LONGEST_PAUSE * host.silence);
    this.callAt = now + pause;
    const hopeless = why === "unknown-peer" || why === "replaced";
    if (this.isNeeded && !hopeless && (!failed || pause < host.silence / 2)) this.call();
    host.noteUnlinked(this);
  }

  /** Called twice in each silence while it is needed. */
  watch(): void {
    const now = this.host.clock.now();
    const { link, heard, unanswered } = this;
    this.heard = false;
    if (link?.backlog === 0) for (const user of this.users) if (user.repeatAt <= now) user.repeat();
    if (unanswered && !link?.traits && this.isOverdue(now)) this.giveUp({ cause: unanswered, inGoodOrder: false });
    else if (link && !heard && link.backlog === 0) this.send(Kind.keepAlive);
    else if (now >= this.callAt) this.call();
  }

  /** Ends every channel to it. It learns so from the epoch, if it ever comes back. The `spared` try a new link. */
  giveUp({ cause, inGoodOrder }: Loss, spared: readonly PeerUser[] = []): void {
    const { record } = this;
    record.failedBelow = ++record.epoch;
    record.loss = { cause: { ...cause, error: undefined }, inGoodOrder };
    record.downSince = this.unanswered = undefined;
    if (!this.hasStore) record.identity = "";
    if (record.patience === 0) this.host.lostWithoutStore.add(this.name);
    for (const user of spared) user.renew();
    this.host.save(this, "all");
    for (const user of this.users) user.follow();
    this.host.forget(this);
  }

  private isOverdue(now: number): boolean {
    const { host, record, unanswered } = this;
    if (!unanswered) return false;
    if (host.closing) return true;
    const down = now - (record.downSince ?? now);
    // One that has never answered may well have a store.
    if (unanswered.reason !== "unreachable") return record.patience === 0 || down >= this.patience;
    // With no address for it, this agent can only wait for a peer that it knows to call.
    if (record.identity === "") return true;
    return down >= (this.hasStore ? this.patience : (LONGEST_PAUSE + 2) * host.silence);
  }

  private proceed(wake: "all" | "owed"): void {
    this.greeted = true;
    this.record.downSince = this.unanswered = undefined;
    this.host.save(this, wake);
    for (const user of this.users) user.follow();
  }

  private send(kind: number): void {
    this.link?.begin().byte(kind);
    this.link?.commit(false, 0);
  }
}

function lossBy(reason: Cause["reason"], agent: string, detail = ""): Loss {
  return { cause: { reason, agent, detail }, inGoodOrder: false };
}
