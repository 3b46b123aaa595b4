// All of one agent's conversations: which one a package is for, when they probe, and what is remembered after the end.
import { causeOfEnd, writeCause, type Cause } from "../abandonment.js";
import { Malformed, Reader } from "../bytes.js";
import type { Clock, Timer } from "../clock.js";
import { findPeer, peerOf } from "../core/delivery.js";
import { secondPart } from "../core/late-roles.js";
import {
  Flag,
  Kind,
  readHeader,
  readOpening,
  tagOf,
  writeHeader,
  type Header,
  type Opening,
} from "../core/packages.js";
import { isStranger } from "../core/regions/open.js";
import { isJoin } from "../core/regions/packages.js";
import { PROBES_PER_SILENCE, type Debtor, type Link, type LinkEnd } from "../link/link.js";
import type { Random } from "../random.js";
import type { Version } from "../version/version.js";
import { Agenda } from "./agenda.js";
import type { LiveConversation } from "./live-conversation.js";
import type { Way } from "./supervisor.js";
import { randomHash, TagTable, Tombstones } from "./tags.js";

const MAX_LINGERING = 20_000;

export interface RegistryOptions {
  readonly name: string;
  readonly clock: Clock;
  readonly silence: number;
  readonly random: Random;
  /** Makes the conversation that reaches this agent, or says why not. */
  admit(opening: Opening, role: string, from: string, version: Version): LiveConversation | Cause;
}

function isOn(link: Link): (conversation: LiveConversation) => boolean {
  return (conversation) => conversation.peerOn(link) !== undefined;
}

export class Registry {
  readonly agenda = new Agenda();
  /** Links to dropped members that have not been heard from since. Closing does not wait long for them. */
  readonly doubted = new Set<Link>();
  /** Those that peers can reach. */
  readonly conversations: TagTable<LiveConversation>;
  private readonly lingering = new Set<LiveConversation>();
  private readonly tombstones: Tombstones;
  private debtors: Debtor[] = [];
  private sweeper: Timer | undefined;
  private onQuiet: (() => void) | undefined;

  constructor(private readonly options: RegistryOptions) {
    const hash = randomHash(options.random);
    this.conversations = new TagTable(hash);
    this.tombstones = new Tombstones(hash);
  }

  /** Whether a new conversation can have this id. */
  isFree(id: string): boolean {
    return !this.conversations.get(tagOf(id));
  }

  hasEnded(tag: number): boolean {
    return this.tombstones.has(tag);
  }

  /** It goes to sleep in a store. */
  remove(conversation: LiveConversation): void {
    this.conversations.delete(conversation);
    this.lingering.delete(conversation);
  }

  add(conversation: LiveConversation): void {
    this.conversations.add(conversation);
    this.sweepLater();
  }

  /** Oldest first, which is the order in which users hear of what befalls them all. */
  inOrder(wanted?: (conversation: LiveConversation) => boolean): LiveConversation[] {
    return this.conversations.values(wanted).sort((a, b) => a.number - b.number);
  }

  /** The conversation has nothing left to do but relay, or nothing at all. */
  retire(conversation: LiveConversation): void {
    const lingers = conversation.state.phase === "lingering" && this.lingering.size < MAX_LINGERING;
    if (lingers) this.lingering.add(conversation);
    else this.forget(conversation);
    this.checkQuiet();
  }

  settleSoon(debtor: Debtor): void {
    if (this.debtors.push(debtor) === 1) this.options.clock.soon(this.settle);
  }

  /** Resolves when no conversation has anything left to do but relay, and then stops. */
  async close(): Promise<void> {
    await new Promise<void>((resolve) => {
      this.onQuiet = resolve;
      this.checkQuiet();
    });
    this.settle();
    this.sweeper?.cancel();
    for (const conversation of this.lingering) this.forget(conversation);
  }

  /** `version` is the one that the package names. */
  receive(link: Link, reader: Reader, version: Version | undefined): void {
    if (this.doubted.size > 0) this.doubted.delete(link);
    try {
      this.route(link, readHeader(reader.byte(), reader), reader, version);
    } catch (error) {
      // A package that names no conversation has none to end.
      if (!(error instanceof Malformed)) throw error;
    }
    this.agenda.flush();
  }

  end(link: Link, why: LinkEnd, undelivered: readonly Uint8Array[]): void {
    this.doubted.delete(link);
    this.sendAgain(link, undelivered);
    const cause = causeOfEnd(link, why);
    for (const conversation of this.inOrder(isOn(link))) {
      const peer = conversation.peerOn(link);
      if (peer !== undefined) conversation.apply({ type: "lost", peer, cause, inGoodOrder: why === "closed" });
    }
    this.agenda.flush();
  }

  needs(link: Link): boolean {
    return this.conversations.values(isOn(link)).length > 0;
  }

  /** A conversation of which the peer has surely heard nothing goes on over a new link. */
  private sendAgain(old: Link, undelivered: readonly Uint8Array[]): void {
    const moved = new Map<number, Way>();
    for (const bytes of undelivered) {
      const reader = new Reader(bytes);
      const header = readHeader(reader.byte(), reader);
      const { kind, flags, tag } = header;
      const isFirst =
        (kind === Kind.event && flags & Flag.opening) || (isJoin(header, reader) && header.sequence === 0);
      const conversation = isFirst ? this.conversations.get(tag) : undefined;
      const peer = conversation && findPeer(conversation.state, old.peer);
      const route = peer?.received === 0 ? conversation?.routeOf(peer.index) : undefined;
      if (conversation && route?.link === old) moved.set(tag, (route.link = conversation.wayTo(old.peer)));
      const link = moved.get(tag);
      link?.begin().raw(bytes);
      link?.commit(false, tag);
    }
  }

  private route(link: Link, header: Header, body: Reader, version: Version | undefined): void {
    const { kind, tag } = header;
    const { name } = this.options;
    const opening = kind === Kind.event && header.flags & Flag.opening ? readOpening(body) : undefined;
    let conversation = this.conversations.get(tag);
    if (opening && (tagOf(opening.id) !== tag || (conversation && conversation.state.id !== opening.id)))
      return this.refuse(link, tag, { reason: "refused", agent: name, detail: "its id is in use" });
    const namedTwice =
      opening && conversation && secondPart(conversation.program, conversation.state, link.peer, opening);
    if (namedTwice) {
      this.refuse(link, tag, namedTwice);
      return conversation?.apply({ type: "abort", cause: namedTwice });
    }
    if (!conversation && opening?.role && version && !this.tombstones.has(tag)) {
      const admitted = this.options.admit(opening, opening.role, link.peer, version);
      if ("reason" in admitted) return this.refuse(link, tag, admitted);
      conversation = admitted;
    }
    const peer = conversation && findPeer(conversation.state, link.peer);
    const route = peer && conversation?.routeOf(peer.index);
    if (peer && route && route.link !== link && kind !== Kind.abandon && kind !== Kind.drop) {
      // The peer believes in a conversation that it held over a link which has ended since.
      if (kind === Kind.gone || peer.dropped) return;
      return this.refuse(link, tag, peer.broken ?? { reason: "restarted", agent: link.peer, detail: "" });
    }
    if (
      conversation &&
      (route || opening || kind === Kind.drop || (conversation.program.regions && isJoin(header, body)))
    ) {
      const { index } = peer ?? peerOf(conversation.state, link.peer);
      if (!route) conversation.route(index, link);
      return conversation.apply({ type: "package", peer: index, header, body, version });
    }

    // The conversation may have ended in this instant, and its last acknowledgement must go before the word that it has.
    if (kind === Kind.event || kind === Kind.streamed) {
      this.settle();
      this.refuse(link, tag, { reason: "ended", agent: name, detail: "" });
    } else if (kind === Kind.probe || kind === Kind.request || kind === Kind.proposal) {
      this.settle();
      writeHeader(link.begin(), Kind.gone, tag, 0, 0);
      link.commit(false, tag);
    }
  }

  private refuse(link: Link, tag: number, cause: Cause): void {
    writeCause(writeHeader(link.begin(), Kind.abandon, tag, 0, 0), cause, this.options.name, link.peer);
    link.commit(false, tag);
  }

  private forget(conversation: LiveConversation): void {
    if (!this.conversations.delete(conversation)) return;
    if (this.lingering.size > 0) this.lingering.delete(conversation);
    // An agent that has had only an event too late for its region has had no part, and may yet be needed.
    const { program, state } = conversation;
    if (!program.regions || !isStranger(program, state)) this.tombstones.add(conversation.tag);
  }

  readonly settle = (): void => {
    const { debtors } = this;
    if (debtors.length === 0) return;
    this.debtors = [];
    for (const debtor of debtors) debtor.settle();
  };

  private checkQuiet(): void {
    if (this.conversations.size === this.lingering.size) this.onQuiet?.();
  }

  private sweepLater(): void {
    const { clock, silence } = this.options;
    this.sweeper ??= clock.after(silence / PROBES_PER_SILENCE, () => this.sweep(), true);
  }

  /** One timer serves all conversations. */
  private sweep(): void {
    this.sweeper = undefined;
    for (const conversation of this.conversations.values()) {
      if (conversation.supervisor) conversation.supervisor.probeRound();
      else conversation.apply({ type: "probe round" });
    }
    if (this.conversations.size > 0) this.sweepLater();
    this.agenda.flush();
  }
}
