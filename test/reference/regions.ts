// Regions in a chart: who keeps them, which of them a way stays in, and the names that are bound inside.
import type { AgentSet, State, Transition } from "../../src/syntax/tree.js";
import type { ChoicePlace, Place, Step, Target } from "./chart.js";
import { pickOf } from "./notation.js";

export function interruptsOf({ body }: State): readonly Transition[] {
  return body.kind === "choice" ? body.interrupts : [];
}

export const isRegion = (state: State) => interruptsOf(state).length > 0;

export const interruptersOf = (region: State) => interruptsOf(region).map(({ events }) => events[0]!.sender.text);

export const keeperOf = (region: State) => region.keeper?.text ?? interruptersOf(region)[0]!;

export function failedIn({ trigger }: Pick<Step, "trigger">): AgentSet | undefined {
  return trigger?.kind === "failed" ? trigger.agents : undefined;
}

/** The regions that are neither left nor entered afresh on the way to a target. */
export function keptBy(regions: readonly State[], { place, written }: Target): State[] {
  return regions.filter((region) => place.regions.includes(region) && isAbove(region, written));
}

const isAbove = (region: State, written: readonly State[]) =>
  written.length === 0 || written.slice(0, -1).includes(region);

/** The places whose steps are the interrupts that can come next. Those of the outer regions follow from them. */
export function interruptsAround({ chart, regions }: Place): ChoicePlace[] {
  return regions.map((region) => chart.interrupts.get(region)!);
}

function boundBy({ event }: Step): string[] {
  return [...(event.anyOf ? [event.sender.text] : []), ...event.acts.flatMap((act) => pickOf(act)?.name.text ?? [])];
}

/** An event that leaves the region, or enters it afresh, binds nothing inside it. */
export function boundInside({ chart }: Place, region: State): string[] {
  return chart.places.flatMap((place) => {
    const stays = (target: Target) => keptBy(place.regions, target).includes(region);
    if ("steps" in place) return place.steps.filter(({ target }) => stays(target)).flatMap(boundBy);
    if (place.kind !== "each" || ![...place.exits.values()].some(stays)) return [];
    const { dialogue } = place.each;
    return (dialogue.kind === "call" ? dialogue.sorts : dialogue.branches).flatMap(({ into }) => into?.text ?? []);
  });
}
