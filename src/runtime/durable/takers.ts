// Who has taken up each stored conversation: whose code runs it, and who is told its outcome.
import type { Terms } from "../host/live-conversation.js";
import type { RoleCode } from "../host/role.js";
import type { Kind, RowIdentity } from "../store/store.js";
import { isSameKind, kindKey, kindOf, roleKey } from "./kinds.js";

export class Takers {
  /** From `serve` and `resume`: by kind, and the latest for each role. */
  private readonly standing = new Map<string, Terms>();
  private readonly byRole = new Map<string, Terms>();
  /** From `start`, `begin` and `join`, by tag. */
  private readonly callers = new Map<number, readonly Terms[]>();
  private readonly begun = new WeakMap<RoleCode, readonly Terms[]>();
  /** From `attach`, for a conversation that has no other. */
  private readonly attached = new Map<number, Terms>();

  /** By kind, the code of the last caller to be told an outcome. A conversation that lingers needs no more than that. */
  private readonly relays = new Map<string, Terms>();

  /** The tags of the conversations that have been taken up one by one. */
  get single(): number[] {
    return [...this.callers.keys(), ...this.attached.keys()];
  }

  hasStanding(kind: Kind): boolean {
    return this.standing.has(kindKey(kind));
  }

  hasOtherVersion(kind: Kind): boolean {
    return this.byRole.has(roleKey(kind));
  }

  give(kind: Kind, terms: Terms): void {
    this.standing.set(kindKey(kind), terms);
    this.byRole.set(roleKey(kind), terms);
  }

  add({ tag, kind }: RowIdentity, terms: Terms): void {
    if (this.standing.get(kindKey(kind)) === terms) return;
    const earlier = this.callers.get(tag);
    // A `begin` waits for nothing here, so all that run the same code can share one entry.
    if (!terms.cancel) return void this.callers.set(tag, earlier ?? this.sharedBy(terms));
    // The input of a `start` is in the store, and a conversation that sleeps must not keep it in memory.
    this.callers.set(tag, [...(earlier ?? []), kind.opened ? { ...terms, input: undefined } : terms]);
  }

  attach(identity: RowIdentity, terms: Terms): void {
    if (!this.runnerOf(identity)) this.attached.set(identity.tag, terms);
  }

  isListening({ tag }: RowIdentity, { resolve }: Terms): boolean {
    return this.callers.get(tag)?.some((terms) => terms.resolve === resolve) === true;
  }

  runnerOf({ tag, kind }: Pick<RowIdentity, "tag" | "kind">): Terms | undefined {
    const fits = (terms: Terms | undefined): boolean => !!terms && isSameKind(kindOf(terms.code, kind.opened), kind);
    return this.callers.get(tag)?.find(fits) ?? this.standing.get(kindKey(kind)) ?? [this.attached.get(tag)].find(fits);
  }

  /** A `resume` hears of all that its role has started. Any version of a role can be told an outcome. */
  listenersOf({ tag, kind }: RowIdentity): readonly Terms[] {
    const callers = this.callers.get(tag) ?? [];
    const standing = this.standing.get(kindKey(kind)) ?? this.byRole.get(roleKey(kind));
    const fallback = standing ?? this.attached.get(tag);
    if (callers.length === 0) return fallback ? [fallback] : [];
    return standing && kind.opened ? [...callers, standing] : callers;
  }

  /** Whether the outcome would reach more than a handle. */
  hasWaiter({ tag, kind }: RowIdentity): boolean {
    return this.byRole.has(roleKey(kind)) || this.callers.get(tag)?.some(({ cancel }) => cancel) === true;
  }

  /** Whether it is of that served kind, and has so far been run only for a handle. */
  isOnlyAttached({ tag, kind }: RowIdentity, served: Kind): boolean {
    return !kind.opened && isSameKind(kind, served) && this.attached.has(tag);
  }

  relayOf({ kind }: RowIdentity): Terms | undefined {
    return this.relays.get(kindKey(kind));
  }

  /** Its outcome is being told. */
  delete(identity: RowIdentity): void {
    const { tag, kind } = identity;
    const terms = this.runnerOf(identity);
    if (terms) this.relays.set(kindKey(kind), terms);
    this.callers.delete(tag);
    this.attached.delete(tag);
  }

  cancel(error: Error): void {
    for (const callers of this.callers.values()) for (const terms of callers) terms.cancel?.(error);
    this.callers.clear();
  }

  private sharedBy(terms: Terms): readonly Terms[] {
    const known = this.begun.get(terms.code);
    if (known && JSON.stringify(known[0]?.retry) === JSON.stringify(terms.retry)) return known;
    const entry = [{ ...terms, input: undefined }];
    this.begun.set(terms.code, entry);
    return entry;
  }
}
