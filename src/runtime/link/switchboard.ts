import type { Reader } from "../bytes.js";
import { MemoryLimit, DEFAULT_MEMORY_LIMIT } from "./memory-limit.js";
import { Flag, Kind } from "./datagram.js";
import type { LinkEvent } from "./events.js";
import type { LinkListener, Traits } from "./link.js";
import { History, readReport, type Report } from "./history.js";
import { IdleLinks } from "./idle-links.js";
import { isName, NAME_RULE } from "./name.js";
import { ReservedIds } from "./reserved-ids.js";
import { type LinkHost, PeerLink } from "./peer-link.js";
import { explainRefusal, Refusal } from "./refusal.js";
import type { Address, Socket } from "./socket.js";
import type { Partner } from "./transceiver.js";
import { Wire } from "./wire.js";

export interface EndpointOptions {
  readonly name: string;
  readonly socket: Socket;
  readonly listener: LinkListener;
  /** For how many milliseconds outstanding data may make no progress before its link ends. */
  readonly silence: number;
  /** The agent has a store. */
  readonly durable?: boolean;
  /** How many bytes all peers together may make it hold. By default 128 MiB. */
  readonly memoryLimit?: number | undefined;
  /** Called in the midst of a link's work, so it must neither throw nor use a link. */
  readonly onEvent?: ((event: LinkEvent) => void) | undefined;
}

const MAX_LINKS = 16_384;
/** A refusal may be forged, so the true answer has this many timeouts in which to come. */
const REFUSED_TIMEOUTS = 3;

function traitsIn(flags: Reader): Traits {
  return { extended: (flags.peek() & Flag.extended) !== 0, durable: (flags.peek() & Flag.durable) !== 0 };
}

/**
 * The handshake: pairs links with their partners, and routes datagrams to them.
 *
 * A hello may be a replay, so it changes no link. Only a datagram that echoes an id of ours does, and an id is reserved
 * only after the previous link to that peer found its partner: whoever echoes it is the newer of the two.
 */
export class Switchboard implements LinkHost {
  readonly wire: Wire;
  readonly session: number;
  readonly traits: number;
  readonly silence: number;
  readonly listener: LinkListener;
  readonly memoryLimit: MemoryLimit;
  readonly links = new Map<string, PeerLink>();
  /** Set to refuse new links, and called whenever none is left. */
  onEmpty: (() => void) | undefined;
  replying: PeerLink[] | undefined = undefined;

  private readonly name: string;
  private readonly ids: ReservedIds;
  private readonly byId = new Map<number, PeerLink>();
  private readonly history: History;
  private readonly idle: IdleLinks;
  /** Where a peer was last reached, for a link that has lost its partner and cannot look the peer up. */
  private readonly formerAddress = new WeakMap<PeerLink, Address>();

  constructor(options: EndpointOptions) {
    const { name, socket, listener, silence, durable, memoryLimit = DEFAULT_MEMORY_LIMIT, onEvent } = options;
    this.traits = Flag.extended | (durable ? Flag.durable : 0);
    this.name = name;
    this.listener = listener;
    this.silence = silence;
    this.wire = new Wire(socket, onEvent);
    this.memoryLimit = new MemoryLimit(memoryLimit, silence);
    this.session = this.wire.randomId();
    this.ids = new ReservedIds(this.wire);
    this.history = new History(socket.clock.now());
    this.idle = new IdleLinks(this.links, socket.clock, silence);
  }

  open(peer: string): PeerLink {
    const link = new PeerLink(this, peer);
    this.links.set(peer, link);
    this.assignId(link);
    this.idle.update();
    return link;
  }

  /** Acts on a datagram, and says whether it was meant for this endpoint. Throws `Malformed`. */
  route(reader: Reader, source: Address): boolean {
    const kind = reader.byte();
    const to = reader.u48();
    const from = reader.u48();
    const sender = this.wire.paths.agentAt(source);
    if (sender !== undefined && !this.isFor(sender, to)) return false;
    if (kind === Kind.data) return this.onData(this.byId.get(to), to, from, reader, source);
    if (kind > Kind.closed) return sender === undefined && this.onKeys(kind, to, from, reader, source);
    const session = reader.u48();
    if (kind === Kind.hello) return this.onHello(to, from, reader, source);
    if (kind === Kind.welcome) return this.onWelcome(to, from, session, reader, source);
    if (kind === Kind.opening)
      return this.onData(this.onOpening(to, from, session, reader, source), to, from, reader, source);
    return this.onRefusal(kind, to, from, session, readReport(reader, this.wire.clock.now()), source);
  }

  hello(link: PeerLink): void {
    const { partner, id } = link.transceiver;
    const { address, problem } = this.locate(link);
    if (address === undefined && !partner) return link.end("unknown-peer", problem);
    if (!partner && link.refusal !== undefined && link.transceiver.sender.timeouts >= REFUSED_TIMEOUTS)
      return link.end("unknown-peer", link.refusal);
    // A peer that has restarted may be where it was, or where it is listed now.
    for (const target of new Set([address, partner?.address])) {
      if (target === undefined) continue;
      const path = this.wire.paths.of(target);
      if (!partner) link.toClient = path.serves;
      // A client of the same name need not be the same agent, and must not learn the link's id.
      else if (path.reliable && path !== partner.path) continue;
      const datagram = this.wire.begin(Kind.hello, partner?.id ?? 0, id);
      datagram.u48(this.session);
      datagram.string(link.peer);
      datagram.string(this.name);
      this.history.writeReport(datagram, this.history.latest(link.peer), this.wire.clock.now());
      this.wire.send(target);
    }
  }

  hasMoved(link: PeerLink): boolean {
    const { partner } = link.transceiver;
    const listed = partner && this.wire.paths.listing(link.peer, partner.path);
    return listed !== partner?.listed && listed !== partner?.address;
  }

  forget(link: PeerLink): void {
    this.links.delete(link.peer);
    this.retireId(link);
    this.idle.update();
    if (this.links.size === 0) this.onEmpty?.();
  }

  /** An agent that has learnt the id of another's link, or one reserved for another, can do nothing with it. */
  private isFor(peer: string, id: number): boolean {
    return ((this.byId.get(id) ?? this.ids.find(id))?.peer ?? peer) === peer;
  }

  /** What an agent with keys sends to one without. */
  private onKeys(kind: number, to: number, from: number, body: Reader, source: Address): boolean {
    if (kind === Kind.initiation) {
      this.wire.begin(Kind.refused, from, 0).byte(Refusal.noKeys);
      this.wire.send(source);
    }
    const link = this.byId.get(to);
    if (!link || kind !== Kind.refused) return false;
    link.refusal = explainRefusal(body.byte(), link.peer, this.name);
    return true;
  }

  private locate(link: PeerLink): { address?: Address | undefined; problem?: string } {
    if (!isName(link.peer)) return { problem: `a ${NAME_RULE}` };
    try {
      const address = this.wire.paths.resolve(link.peer) ?? this.formerAddress.get(link);
      return { address, problem: `no address is listed for ${JSON.stringify(link.peer)}` };
    } catch (error) {
      return { problem: error instanceof Error ? error.message : String(error) };
    }
  }

  private placeOf(peer: string, address: Address): Pick<Partner, "address" | "path" | "listed"> {
    const path = this.wire.paths.of(address);
    return { address, path, listed: this.wire.paths.listing(peer, path) };
  }

  /** Whether a datagram comes from where the link's segments go. With keys, only the listing can tell. */
  private isInPlace(link: PeerLink, source: Address): boolean {
    const { partner } = link.transceiver;
    const path = this.wire.paths.of(source);
    if (path.authenticated) return path === partner?.path && partner.listed !== undefined && !this.hasMoved(link);
    return source === partner?.address || source === partner?.source;
  }

  private assignId(link: PeerLink): void {
    link.transceiver.id = this.ids.reserve(link.peer);
    this.byId.set(link.transceiver.id, link);
  }

  private retireId({ transceiver: { id, partner, receiver }, peer, ended }: PeerLink): void {
    this.byId.delete(id);
    this.ids.withdraw(id);
    const endedAt = this.wire.clock.now();
    this.history.add({ id, peer, partner: partner?.id, closed: ended === "closed", taken: receiver.next, endedAt });
  }

  /** `to` is the link that the caller takes for its partner, or 0 if it has none. */
  private onHello(to: number, from: number, body: Reader, source: Address): boolean {
    const now = this.wire.clock.now();
    const [callee, caller, report] = [body.string(), body.string(), readReport(body, now)];
    const path = this.wire.paths.of(source);
    const sender = this.wire.paths.agentAt(source) ?? caller;
    if (sender !== caller) path.socket.connections?.expel?.(sender);
    if (callee !== this.name || !isName(caller) || sender !== caller) return false;
    const link = this.links.get(caller);
    const partner = link?.transceiver.partner;
    if (link && partner?.id === from && (to === 0 || to === link.transceiver.id)) {
      // Its segments have been cut for the path that it is on.
      if (path !== partner.path) return false;
      if (source !== partner.address) {
        if (partner.move?.address !== source) partner.move = { address: source, token: this.wire.randomId() };
        this.welcome(from, link.transceiver.id, partner.move.token, source);
      } else if (to === 0) this.welcome(from, link.transceiver.id, 0, source);
    } else if (to !== 0 && this.ids.find(to)?.peer !== caller) this.refuse(to, from, source);
    else if (!this.admits(caller)) return false;
    else {
      const reserved = this.ids.to(caller);
      if (reserved.caller?.id !== from) reserved.caller = { id: from, at: now, report };
      this.welcome(from, reserved.id, this.ids.token(reserved, source), source);
    }
    return true;
  }

  private admits(peer: string): boolean {
    const link = this.links.get(peer);
    if (this.onEmpty) return link !== undefined && !link.transceiver.partner;
    if (link || this.links.size < MAX_LINKS) return true;
    // Some links may be unused, though not yet for long. Try them in turn.
    const [oldest] = this.links.values();
    if (oldest) {
      this.links.delete(oldest.peer);
      this.links.set(oldest.peer, oldest);
      this.idle.hasten(oldest);
    }
    return false;
  }

  private welcome(to: number, from: number, token: number, address: Address): void {
    const datagram = this.wire.begin(Kind.welcome, to, from);
    datagram.u48(this.session);
    datagram.u48(token);
    datagram.byte(this.traits);
    this.wire.send(address);
  }

  /** Tells the link `caller` why our link `id` will not hear it. */
  private refuse(id: number, caller: number, address: Address): void {
    const past = this.history.find(id);
    const taken = past ? past.partner !== caller : this.byId.has(id);
    const datagram = this.wire.begin(taken ? Kind.taken : past?.closed ? Kind.closed : Kind.gone, caller, id);
    datagram.u48(this.session);
    if (!taken) this.history.writeReport(datagram, past, this.wire.clock.now());
    this.wire.send(address);
  }

  private onWelcome(to: number, from: number, session: number, body: Reader, source: Address): boolean {
    const token = body.u48();
    const link = this.byId.get(to);
    if (!link) return false;
    const { partner } = link.transceiver;
    if (partner) {
      if (partner.id === from) partner.token = token;
      return partner.id === from;
    }
    // Not the welcome's source, which anyone who saw the hello could have made up.
    const { address } = this.locate(link);
    if (address === undefined) return false;
    this.ids.withdraw(to);
    link.bind({ id: from, session, ...this.placeOf(link.peer, address), source, token }, traitsIn(body));
    return true;
  }

  /** The link that an opening is for, which it creates if it takes up a reserved id. */
  private onOpening(to: number, from: number, session: number, body: Reader, address: Address): PeerLink | undefined {
    const token = body.u48();
    const reserved = this.ids.find(to);
    if (!reserved) {
      const link = this.byId.get(to);
      const partner = link?.transceiver.partner;
      if (partner?.move?.address === address && partner.move.token === token && partner.address !== address) {
        if (address !== partner.source) link?.transceiver.sender.moved();
        partner.address = partner.source = address;
      }
      return link;
    }
    if (reserved.tokens.get(address) !== token || !this.admits(reserved.peer)) return undefined;
    const old = this.links.get(reserved.peer);
    const caller = reserved.caller?.id === from ? reserved.caller : undefined;
    if (old?.transceiver.partner) {
      const why = old.transceiver.partner.session === session ? "silent" : "restarted";
      old.lose(why, undefined, caller?.report, this.isInPlace(old, address));
    }
    // The listener may have opened the next link on hearing of that end. It then has the reserved id.
    const link = this.links.get(reserved.peer) ?? (this.onEmpty ? undefined : this.open(reserved.peer));
    this.ids.withdraw(to);
    const partner = { id: from, session, ...this.placeOf(reserved.peer, address), source: address, token: 0 };
    link?.bind(partner, traitsIn(body), caller?.at ?? this.wire.clock.now());
    return link;
  }

  private onData(link: PeerLink | undefined, to: number, from: number, packet: Reader, source: Address): boolean {
    const partner = link?.transceiver.partner;
    if (link && partner?.id === from) {
      const taken = link.receive(packet);
      // It has agreed to end.
      if (link.ended && link.transceiver.partnerIdle) this.refuse(to, from, partner.address);
      return taken;
    }
    if (partner || this.history.find(to)) this.refuse(to, from, source);
    return false;
  }

  private onRefusal(
    kind: number,
    to: number,
    from: number,
    session: number,
    report: Report | undefined,
    source: Address,
  ): boolean {
    const link = this.byId.get(to);
    const partner = link?.transceiver.partner;
    if (!link || partner?.id !== from) return false;
    const inPlace = this.isInPlace(link, source);
    if (kind === Kind.closed) link.lose("closed", undefined, report, inPlace);
    else if (kind === Kind.gone && partner.session !== session) link.lose("restarted", undefined, report, inPlace);
    else if (kind === Kind.gone) link.lose("silent", "it has given up on this agent", report, inPlace);
    else if (kind !== Kind.taken || link.transceiver.confirmed) return false;
    else {
      this.formerAddress.set(link, partner.address);
      this.retireId(link);
      this.assignId(link);
      link.unbind();
    }
    return true;
  }
}
