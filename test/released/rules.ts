// What a released peer demands of the fields that vary with timing, and so cannot be compared with a recording.
import type { Package } from "./wire/packages.js";

export class Rules {
  private readonly states: Record<
    string,
    { taken: number; wants: boolean; chunks: number; read: number; advice: number }
  > = {};

  /** Notes a package that the peer has sent. */
  played(peer: string, { tag, taken, advice }: Package) {
    if (advice !== undefined) Object.assign(this.stateOf(peer, tag), { read: taken, advice });
  }

  /** Throws if the package breaks a rule. */
  check(peer: string, { kind, tag, taken, wants = false, lag }: Package) {
    const state = this.stateOf(peer, tag);
    if (taken > state.taken) Object.assign(state, { taken, wants });
    else if ((kind === "request" || kind === "proposal") && !state.wants)
      throw new Error("it asked for the floor after an acknowledgement without `wants`");
    if (lag === undefined) return;
    const unread = state.chunks++ - state.read;
    if (lag < unread || lag >= state.advice)
      throw new Error(`a lag of ${lag}, with ${unread} unacknowledged and an advice of ${state.advice}`);
  }

  private stateOf(peer: string, tag: number) {
    return (this.states[`${peer} ${tag}`] ??= { taken: 0, wants: false, chunks: 0, read: 0, advice: 1 });
  }
}
