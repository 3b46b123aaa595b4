import type { Address } from "./socket.js";
import type { Wire } from "./wire.js";

/** The id that the next link to a peer will have, whichever side opens it. That is what merges simultaneous opens. */
export interface Offer {
  readonly peer: string;
  readonly id: number;
  /** The secret that was sent to each address, so that an echo proves the address. */
  readonly tokens: Map<Address, number>;
}

const MAX_SPARE = 16_384;
const MAX_TOKENS = 8;

/** All that a hello can make an endpoint hold. */
export class Offers {
  private readonly wire: Wire;
  private readonly byPeer = new Map<string, Offer>();
  private readonly byId = new Map<number, Offer>();
  /** Those that no link of ours is waiting on, oldest first. */
  private readonly spare = new Set<Offer>();

  constructor(wire: Wire) {
    this.wire = wire;
  }

  find(id: number): Offer | undefined {
    return this.byId.get(id);
  }

  to(peer: string): Offer {
    let offer = this.byPeer.get(peer);
    if (offer) return offer;
    const [oldest] = this.spare;
    if (oldest && this.spare.size >= MAX_SPARE) this.withdraw(oldest.id);
    offer = { peer, id: this.wire.randomId(), tokens: new Map() };
    this.byPeer.set(peer, offer);
    this.byId.set(offer.id, offer);
    this.spare.add(offer);
    return offer;
  }

  /** The id for a link that we open. It stays on offer until it is withdrawn. */
  reserve(peer: string): number {
    const offer = this.to(peer);
    this.spare.delete(offer);
    return offer.id;
  }

  withdraw(id: number): void {
    const offer = this.byId.get(id);
    if (!offer) return;
    this.byId.delete(id);
    this.byPeer.delete(offer.peer);
    this.spare.delete(offer);
  }

  token({ tokens }: Offer, address: Address): number {
    let token = tokens.get(address);
    if (token === undefined) {
      makeRoom(tokens, MAX_TOKENS);
      tokens.set(address, (token = this.wire.randomId()));
    }
    return token;
  }
}

/** Drops the oldest entry of a map that is full. */
export function makeRoom<Key>(map: Map<Key, unknown>, limit: number): void {
  if (map.size < limit) return;
  const oldest = map.keys().next();
  if (!oldest.done) map.delete(oldest.value);
}
