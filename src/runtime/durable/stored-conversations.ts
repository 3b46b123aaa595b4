// All conversations of an agent with a store: reads each when it is needed, gives it its role, and lets it go again.
import { textOf, type Cause } from "../abandonment.js";
import { tagOf, type Opening } from "../core/packages.js";
import type { State } from "../core/state.js";
import type { Tracer } from "../core/trace.js";
import type { Agenda } from "../host/agenda.js";
import type { AgentHost } from "../host/agent-host.js";
import type { LiveConversation, Terms } from "../host/live-conversation.js";
import type { Debtor } from "../link/link.js";
import type { Kind, OpenStore, RowWrite, StoredRow, Survey } from "../store/store.js";
import { CatchUps } from "./catch-up.js";
import { Commits, type BatchTracer, type CommitOwner } from "./commits.js";
import { Debts } from "./debts.js";
import type { Conversations } from "./dispatcher.js";
import { DueRows } from "./due-rows.js";
import { isSameKind, kindKey, kindOf } from "./kinds.js";
import type { KnownPeer } from "./known-peer.js";
import { KnownPeers, type PeerOptions } from "./known-peers.js";
import { LocalCode } from "./local-code.js";
import { Parking } from "./parking.js";
import { decodePeer } from "./peer-record.js";
import { resultOf, type Result } from "./record.js";
import { Sleep } from "./sleep.js";
import { StoreQueue, type Commit, type QueueOwner } from "./store-queue.js";
import { StoredConversation, type StoredHost } from "./stored-conversation.js";
import { Takers } from "./takers.js";
import { Watchers } from "./watchers.js";

const DEFAULT_RETENTION = 7 * 24 * 3_600_000;
/** For so many milliseconds after its start, an agent may yet be given its roles, and parks nothing. */
const PARKING_DELAY = 1000;
/** For so many, `close` lets user code run on. */
const CLOSING_GRACE = 1000;
/** A change for which nothing waits is committed within so many. */
const LATE_SAVE = 50;

export interface SurveyedStore {
  readonly store: OpenStore;
  readonly survey: Survey;
}

export type FoundStored = StoredConversation | "ended" | undefined;

export class StoredConversations implements Conversations, StoredHost, QueueOwner, CommitOwner {
  readonly peers: KnownPeers;
  readonly debts: Debts;
  readonly lateSaves: Debts;
  readonly catchUps: CatchUps;
  readonly agenda: Agenda;
  backAt: number;
  private readonly openedAt: number;
  readonly trace: Tracer | undefined;
  readonly tracesBatches: boolean;
  readonly queue: StoreQueue;
  readonly takers = new Takers();
  readonly localCode = new LocalCode();
  readonly watchers: Watchers;
  readonly parking: Parking;
  /** By tag. */
  readonly awake = new Map<number, StoredConversation>();
  /** Set once the agent is closing. */
  closed: Error | undefined = undefined;
  private readonly store: OpenStore;
  private readonly groups: Survey["groups"];
  private readonly commits: Commits;
  private readonly sleep: Sleep;
  private readonly due: DueRows;
  /** By tag, who waits for a row that is to be read. */
  private readonly reading = new Map<number, ((found: FoundStored) => void)[]>();
  private readIsDue = false;
  private parks = false;
  private readonly stops: (() => void)[] = [];
  private onProgress: (() => void) | undefined = undefined;

  constructor(
    private readonly host: AgentHost,
    options: Omit<PeerOptions, "identity" | "save">,
    { store, survey }: SurveyedStore,
    readonly retention = DEFAULT_RETENTION,
    traceBatch?: BatchTracer,
  ) {
    const { clock, monitor, name } = host;
    this.store = store;
    this.groups = survey.groups;
    this.agenda = host.agenda;
    this.openedAt = this.backAt = clock.now();
    this.tracesBatches = traceBatch !== undefined;
    this.trace = host.trace;
    this.debts = new Debts(clock);
    this.lateSaves = new Debts(clock, LATE_SAVE);
    this.catchUps = new CatchUps(clock);
    this.queue = new StoreQueue(store, clock, this);
    this.commits = new Commits(this, traceBatch);
    this.watchers = new Watchers((tag, then) => this.find(tag, then), this);
    this.parking = new Parking(name, store.name, monitor, survey);
    this.sleep = new Sleep(clock, (conversation) => this.parks || !this.isUntaken(conversation));
    this.due = new DueRows(this.queue, clock, retention, this.awake, (row) => this.claimed(row));
    this.peers = new KnownPeers({
      ...options,
      identity: store.id,
      save: (peer, wake) => (this.commits.addPeer(peer, wake), this.queue.commitSoon()),
    });
    for (const { open } of survey.groups) host.totals.started += open;
    for (const { name: peer, record, listed } of survey.peers) {
      const known = this.peers.get(peer, record && decodePeer(record));
      known.listed = listed;
      if (listed > 0) this.peers.watch(known);
      if (listed > 0) known.call();
    }
    const after = (delay: number, task: () => void): void => {
      const timer = clock.after(delay, () => (task(), this.flush()), true);
      this.stops.push(() => timer.cancel());
    };
    after(survey.groups.length > 0 ? PARKING_DELAY : 0, () => this.parkUntaken());
    if (!store.isNew) after(options.silence, () => this.askAgain());
    // Its timers count real time, also while its conversations sleep.
    if (clock.hold) this.stops.push(clock.hold());
    store.onRequest(() => this.readRequests());
    this.readRequests();
    this.due.claim();
  }

  get takesPackages(): boolean {
    return !this.queue.isFailing && !this.closed;
  }

  find(tag: number, then: (found: FoundStored) => void): void {
    const waiting = this.reading.get(tag);
    const awake = this.awake.get(tag);
    if (waiting) return void waiting.push(then);
    if (awake) return then(awake);
    this.reading.set(tag, [then]);
    this.due.pruneIfDue();
    if (this.readIsDue) return;
    this.readIsDue = true;
    let tags: number[] | undefined;
    this.queue.call(
      (store) => store.read((tags ??= ((this.readIsDue = false), [...this.reading.keys()]))),
      (rows) => tags?.forEach((read, index) => this.found(read, rows[index])),
    );
  }

  admit(opening: Opening, role: string, from: KnownPeer): StoredConversation | Cause | undefined {
    const { host, peers } = this;
    // Peers repeat their openings as soon as the agent is back, which may be before it has been given its roles.
    const starting = !this.store.isNew && !from.isOld && host.clock.now() < this.openedAt + peers.silence;
    if ((this.closed && !from.isOld) || (starting && !host.served.has(opening.protocol, role))) return undefined;
    const admitted = host.admit(opening, role, from.name);
    return "reason" in admitted ? admitted : this.awake.get(admitted.tag);
  }

  /** Throws if its input cannot be saved. */
  add(live: LiveConversation, terms: Terms, key: string | undefined): void {
    const { tag, id, opens } = live.state;
    const identity = { tag, id, kind: kindOf(terms.code, opens), key, startedAt: this.host.clock.now() };
    this.awake.set(tag, StoredConversation.create(this, identity, live, terms));
    this.takers.add(identity, terms);
  }

  /** Has the terms run all conversations of their kind. */
  give(terms: Terms, opened: boolean): void {
    const kind = kindOf(terms.code, opened);
    const stored = this.groups.filter((group) => isSameKind(group.kind, kind));
    const { callbacks, outside: numbers } = terms.code.program;
    const outside = new Set(Array.from(numbers ?? [], (number) => callbacks[number]?.key));
    this.takers.give(kind, terms);
    // The caller's next lines come first, as they may give more roles, or attach.
    this.queue.call(
      (store) => (this.parks && stored.length > 0 ? store.unpark(kind) : Promise.resolve()),
      () => {
        this.parking.clear(kind);
        for (const conversation of [...this.awake.values()]) this.takeUp(conversation);
        // A choice that was left to a handle may have a handler now.
        for (const group of stored)
          if (group.outside.split(",").some((name) => name && !outside.has(name)))
            this.commits.wake(kind, group.outside);
        this.queue.commitSoon();
        this.due.claim();
        this.askAgain();
      },
    );
  }

  /** Gives the conversation its role, or tells its outcome, if anybody has taken it up. */
  takeUp(conversation: StoredConversation): void {
    const { identity, head, lacksRole } = conversation;
    const relay = head.reported ? this.takers.relayOf(identity) : undefined;
    const terms = lacksRole && !this.closed ? (this.takers.runnerOf(identity) ?? relay) : undefined;
    if (terms) {
      this.parking.remove(identity);
      conversation.resume(terms);
      if (conversation.live) conversation.live.watcher = this.watchers.get(identity.tag);
      for (const { known } of conversation.channels.values()) known.askAgain();
    } else if (lacksRole && head.reported && this.parks) conversation.stopLingering();
    if (head.ended && !head.reported && !conversation.reporting) this.report(conversation);
    conversation.review();
  }

  /** Gives the ids of the open conversations of the kind that nobody has taken up. It does not count them as parked. */
  listUntaken(kind: Kind, then: (ids: readonly string[]) => void): void {
    if (this.takers.hasStanding(kind) || !this.groups.some((group) => isSameKind(group.kind, kind))) return;
    this.queue.call(
      (store) => store.park(kind, this.whyUnserved(kind), [...this.takers.single, ...this.awake.keys()]),
      then,
    );
  }

  /** It still has a use for its role's code, which the agent has not been given. */
  isUntaken({ head, lacksRole, reporting, isDamaged }: StoredConversation): boolean {
    return !isDamaged && (lacksRole || (head.ended && !head.reported && !reporting));
  }

  keeps(live: LiveConversation): boolean {
    return this.host.registry.conversations.get(live.tag) === live;
  }

  revive(terms: Terms, state: State): LiveConversation {
    return this.host.revive(terms, state);
  }

  settleSoon(debtor: Debtor): void {
    this.host.settleSoon(debtor);
  }

  commit(conversation: StoredConversation): void {
    this.commits.add(conversation);
    this.queue.commitSoon();
  }

  reviewed(conversation: StoredConversation): void {
    if (this.awake.get(conversation.tag) === conversation) this.sleep.add(conversation);
    this.onProgress?.();
  }

  report(conversation: StoredConversation, known?: Result): void {
    const { identity, head } = conversation;
    const listeners = this.takers.listenersOf(identity);
    conversation.reporting = listeners.length > 0;
    if (!conversation.reporting) return;
    this.takers.delete(identity);
    const result = known ?? resultOf(identity, head, listeners[0]?.input);
    if (!known) this.watchers.get(identity.tag)?.finish(result);
    const told = listeners
      .filter(({ onlyIfStarted }) => head.started || !onlyIfStarted)
      .map((terms) => (result instanceof Error ? terms.reject(result) : terms.resolve(result)));
    void Promise.all(told).then(() => conversation.reported());
  }

  /** The input that a conversation's data may refer to. */
  inputOf({ identity }: StoredConversation): unknown {
    return this.takers.listenersOf(identity)[0]?.input;
  }

  visit(tag: number, task: (live: LiveConversation) => void): void {
    if (this.closed) return;
    this.find(tag, (found) => {
      if (typeof found === "object" && found.live) task(found.live);
    });
  }

  collect(): Commit {
    // Acknowledgements that are owed in this instant go into the same commit.
    this.host.registry.settle();
    return this.commits.collect();
  }

  flush(): void {
    this.agenda.flush();
    this.onProgress?.();
  }

  failed(error: unknown): void {
    const detail = textOf(error);
    this.host.monitor?.emit({ type: "store-failed", detail });
    console.error(`${this.host.name} releases nothing until its store works again. ${detail}`);
  }

  recovered(): void {
    this.host.monitor?.emit({ type: "store-recovered" });
    this.backAt = this.host.clock.now();
    for (const conversation of this.awake.values()) conversation.catchUpIfDue();
    this.askAgain();
  }

  unserved(conversation: StoredConversation): string | undefined {
    const { head, identity } = conversation;
    return this.parks && !head.reported && this.isUntaken(conversation) ? this.whyUnserved(identity.kind) : undefined;
  }

  committed(conversation: StoredConversation, write: RowWrite | undefined, stale: boolean): void {
    const { row, identity, live } = conversation;
    if (stale) {
      this.evict(conversation);
      return this.find(conversation.tag, () => {});
    }
    if (write) {
      const { parked, status, expiresAt } = write.summary;
      const counted = status === "open" || parked?.reason === "threw" ? parked : undefined;
      if (parked?.reason !== row.parked) this.parking.change(identity, row.parked, counted, live?.retries?.thrown);
      row.parked = parked?.reason;
      this.due.expireBy(expiresAt);
    }
    if (conversation.sleeps && conversation.isSaved && !row.awake && conversation.canSleep) this.evict(conversation);
    else this.reviewed(conversation);
  }

  woken(): void {
    this.due.claim();
  }

  /** Lets running code finish, saves everything, and closes the store. */
  async close(): Promise<void> {
    const { host, queue, awake } = this;
    const closed = (this.closed = new Error(`${host.name} has closed. The conversation goes on when it is back.`));
    queue.beginClosing();
    this.sleep.stop();
    this.due.stop();
    await this.untilCalm();
    this.debts.close();
    for (const conversation of awake.values()) {
      conversation.close(!this.isUntaken(conversation));
      this.stop(conversation, closed);
    }
    this.lateSaves.close();
    await queue.close();
    this.debts.close();
    for (const stop of this.stops) stop();
    this.takers.cancel(closed);
    this.watchers.close(closed);
    for (const waiting of this.reading.values()) for (const then of waiting.splice(0)) then(undefined);
  }

  private untilCalm(): Promise<void> {
    const isCalm = ({ isSaved, reporting, live }: StoredConversation): boolean =>
      isSaved && !reporting && (!live?.isWaiting || live.retries !== undefined);
    return new Promise((resolve) => {
      const done = (): void => {
        this.onProgress = undefined;
        timer.cancel();
        resolve();
      };
      const timer = this.host.clock.after(CLOSING_GRACE, done);
      let checking = false;
      this.onProgress = () => {
        if (checking) return;
        checking = true;
        this.host.clock.soon(() => {
          checking = false;
          if (this.queue.isFailing || [...this.awake.values()].every(isCalm)) done();
        });
      };
      this.onProgress();
    });
  }

  private found(tag: number, row: StoredRow | "tombstone" | undefined): void {
    if (typeof row === "object" && !this.awake.has(tag) && !this.closed) this.load(row);
    const waiting = this.reading.get(tag) ?? [];
    // The first may make the conversation, and any may ask for it again.
    for (let then; (then = waiting.shift());) then(this.awake.get(tag) ?? (row && "ended"));
    this.reading.delete(tag);
  }

  private load(row: StoredRow): StoredConversation {
    const conversation = StoredConversation.load(this, row);
    this.awake.set(row.tag, conversation);
    this.takeUp(conversation);
    this.obey(conversation, row);
    return conversation;
  }

  private obey(conversation: StoredConversation, { request }: StoredRow): void {
    if (!request || !conversation.obey(request)) return;
    const error = resultOf(conversation.identity, conversation.head, undefined);
    this.host.totals.abandoned++;
    if (error instanceof Error) this.host.monitor?.abandoned(conversation.id, error);
  }

  private claimed(row: StoredRow): void {
    if (this.closed) return;
    const conversation = this.awake.get(row.tag) ?? this.load(row);
    conversation.row.awake = true;
    conversation.probeIfDue();
    conversation.review();
  }

  private readRequests(): void {
    this.queue.call(
      async (store) => store.read(await store.requested()),
      (rows) => {
        for (const row of this.closed ? [] : rows) {
          if (typeof row !== "object") continue;
          const awake = this.awake.get(row.tag);
          if (awake) this.obey(awake, row);
          else this.load(row);
        }
      },
    );
  }

  private parkUntaken(): void {
    this.parks = true;
    for (const conversation of [...this.awake.values()]) {
      this.takeUp(conversation);
      if (this.isUntaken(conversation)) conversation.save();
    }
    for (const kind of new Map(this.groups.map((group) => [kindKey(group.kind), group.kind])).values())
      this.listUntaken(kind, (ids) => {
        const untaken = ids.filter((id) => !this.takers.runnerOf({ tag: tagOf(id), kind }));
        // Those in memory are parked by their own commits, which are too late for the one line in the log.
        for (const one of this.awake.values())
          if (one.status === "open" && this.isUntaken(one) && isSameKind(one.identity.kind, kind)) untaken.push(one.id);
        this.parking.addUnserved(kind, untaken, this.whyUnserved(kind));
      });
  }

  private whyUnserved(kind: Kind): string {
    const how = kind.opened ? "resume" : "serve";
    return this.takers.hasOtherVersion(kind)
      ? `it needs the version of the protocol with the fingerprint ${kind.fingerprint}`
      : `the agent does not ${how} that role`;
  }

  askAgain(): void {
    for (const peer of this.peers.all.values()) peer.askAgain();
  }

  private stop(conversation: StoredConversation, error?: Error): void {
    const { live } = conversation;
    conversation.stop(error);
    if (!live) return;
    this.host.registry.remove(live);
    this.host.ending.delete(live);
  }

  private evict(conversation: StoredConversation): void {
    this.stop(conversation);
    conversation.leave();
    this.awake.delete(conversation.tag);
    this.sleep.delete(conversation);
    if (conversation.row.parked !== "unserved") this.due.wakeBy(conversation.summary);
  }
}
