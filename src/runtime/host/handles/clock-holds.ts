import type { Clock } from "../../clock.js";
import type { State } from "../../core/state.js";
import type { Program } from "../../program/program.js";
import { hasOpenChoice } from "./open-choices.js";

/** Keeps a virtual clock from outrunning whoever is to make an open choice, whether or not there is a handle yet. */
export class ClockHolds {
  /** By id, so that a hold does not depend on the conversation being in memory. */
  private readonly releases = new Map<string, () => void>();

  constructor(private readonly clock: Clock) {}

  review(program: Program, state: State): void {
    const { clock, releases } = this;
    if (!clock.hold) return;
    const release = releases.get(state.id);
    if (hasOpenChoice(program, state)) return void releases.set(state.id, release ?? clock.hold());
    releases.delete(state.id);
    release?.();
  }
}
