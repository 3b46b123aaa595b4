// The user's data in each open call of a conversation, and the hooks and observers that are given it.
import { finalsOf } from "../../machine/ending.js";
import type { AbandonedError } from "../abandonment.js";
import type { FloorRequest } from "../core/effects.js";
import { ROOT, type InitTask } from "../core/state.js";
import type { Conversation, Ending, Outcome } from "./handlers.js";
import type { Callback } from "./role.js";

export interface Scope {
  data: unknown;
  input: unknown;
  /** False until `init` has returned. A call whose `init` threw hears of nothing. */
  ready: boolean;
}

/** How a call ends whose region has been interrupted. */
export const INTERRUPTED = Object.freeze({ finals: Object.freeze([]), interrupted: true });

export function endingOf(final: string, early: boolean): Ending<string> {
  return early ? { final, finals: finalsOf(final), early } : { final, finals: finalsOf(final) };
}

export function outcomeOf(final: string, early: boolean, data: unknown): Outcome<string, unknown> {
  return early ? { final, finals: finalsOf(final), data, early } : { final, finals: finalsOf(final), data };
}

/** It is itself the scope of the started protocol. */
export class Scopes implements Scope {
  data: unknown;
  private inner: Map<number, Scope> | undefined = undefined;

  constructor(
    public input: unknown,
    public ready: boolean,
  ) {
    this.data = ready ? input : undefined;
  }

  get(id: number): Scope | undefined {
    return id === ROOT ? this : this.inner?.get(id);
  }

  /** By id, the started protocol's first. */
  all(): (readonly [number, Scope])[] {
    return [[ROOT, this], ...(this.inner ?? [])];
  }

  /** Replaces them all. */
  restore(scopes: readonly (readonly [number, Scope])[]): void {
    this.inner = undefined;
    for (const [id, scope] of scopes) {
      if (id === ROOT) ({ data: this.data, input: this.input, ready: this.ready } = scope);
      else (this.inner ??= new Map()).set(id, scope);
    }
  }

  close(id: number): void {
    this.inner?.delete(id);
  }

  /** The scope is not ready yet. There is none if its caller's never became so. */
  open({ scope: id, caller }: InitTask): Scope | undefined {
    if (id === ROOT) return this;
    const outer = this.get(caller);
    const scope = outer?.ready ? { data: undefined, input: outer.data, ready: false } : undefined;
    if (scope) (this.inner ??= new Map()).set(id, scope);
    return scope;
  }

  /** Calls the `end` hook. */
  end(
    id: number,
    hook: Callback,
    conversation: Conversation,
    idempotencyKey: string,
    how: Ending<string> | AbandonedError | typeof INTERRUPTED,
  ): unknown {
    const scope = this.get(id);
    if (!scope?.ready) return undefined;
    const ending = how instanceof Error ? { final: undefined, finals: [], error: how } : { ...how, error: undefined };
    return hook({ data: scope.data, conversation, idempotencyKey, input: scope.input, ...ending });
  }

  /** Whom the `grant` hook chooses. It is promised the call's data, and the floor does not wait for `init`. */
  arbitrate(
    id: number,
    hook: Callback,
    conversation: Conversation,
    requests: readonly FloorRequest[],
  ): string | undefined {
    const scope = this.get(id);
    const chosen = scope?.ready ? hook({ data: scope.data, conversation, requests }) : undefined;
    const request = requests.find(({ from }) => from === chosen);
    if (request || chosen === undefined) return request?.from;
    throw new RangeError("grant must return the `from` of one of its requests");
  }
}
