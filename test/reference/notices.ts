// The completed protocol: the written charts, with the notices that the compiler chose for them.
import type * as tree from "../../src/syntax/tree.js";
import {
  flatten,
  OUTSIDE,
  shared,
  type Chart,
  type Charts,
  type EachPlace,
  type Notice,
  type Place,
  type Target,
} from "./chart.js";
import { keptBy } from "./regions.js";

/** A notice that is an event of its own. */
export interface OwnNotice {
  readonly from: string;
  readonly notices: readonly Notice[];
  /** Whether it is sent in the state that the way leads to, and not in the one that it leaves. */
  readonly onArrival: boolean;
}

/** What is added to an event, to an exit of a call or an `each`, or to the start. */
export interface Added {
  readonly notices: readonly Notice[];
  readonly following: readonly OwnNotice[];
}

/** One protocol with one choice of notices, as plain data. */
export interface Variant {
  readonly protocol: string;
  readonly shownAs: string;
  /** By `eventWay`, `exitWay` or `START`. */
  readonly ways: Readonly<Record<string, Added>>;
  /** By the source offset of an invoke, the index of the variant that it calls. */
  readonly callees: Readonly<Record<number, number>>;
}

/** The first variant of each protocol is the one that stands on its own. */
export type Completion = readonly Variant[];

export const START = "start";

/** For `exitWay`: the way into each dialogue. */
export const INTO_DIALOGUE = "dialogue";

/** `state` is the plain state that offers the first event of a transition, or the innermost region around a later one. */
export const eventWay = (offset: number, state = "") => `event ${offset} ${state}`;

/** `exit` is one of the keys of a place's `exits`. */
export const exitWay = (state: string, exit: string) => `exit ${exit} ${state}`;

export function completedCharts(file: tree.File, completion: Completion): Charts {
  let ids = 0;
  const nextId = () => ids++;
  const charts = completion.map(({ protocol }) =>
    flatten(
      file,
      file.protocols.find(({ name }) => name.text === protocol)!,
      nextId,
    ),
  );
  const keys = charts.map(({ name }, at) =>
    charts.findIndex((one) => one.name === name) === at ? name : `${name} ${at}`,
  );
  completion.forEach((variant, at) => {
    for (const [offset, callee] of Object.entries(variant.callees))
      charts[at]!.callees.set(Number(offset), keys[callee]!);
    complete(file, charts[at]!, variant, nextId);
  });
  return new Map(charts.map((chart, at) => [keys[at]!, chart]));
}

function complete(file: tree.File, chart: Chart, { ways, shownAs }: Variant, nextId: () => number): void {
  chart.shownAs = shownAs;

  /** The way from a place to a target, through the notices of their own that lie on it, which may follow an event. */
  function through(
    way: string,
    { path, regions }: Pick<Place, "path" | "regions">,
    target: Target,
    after?: tree.Event,
  ): Target {
    return (ways[way]?.following ?? []).reduceRight((next, { from, notices, onArrival }): Target => {
      const state = (onArrival ? undefined : path.at(-1)) ?? target.place.path.at(-1);
      const { span } = after && !onArrival ? after : state!.name;
      const event = { sender: { text: from, span }, anyOf: undefined, acts: [], span };
      const step = { event, text: from, trigger: undefined, notices };
      const place: Place = onArrival
        ? {
            id: nextId(),
            chart,
            kind: "notice",
            path: next.place.path,
            regions: next.place.regions,
            steps: [{ ...step, target: { ...next, written: [] }, inside: next.place.path }],
          }
        : {
            id: nextId(),
            chart,
            kind: "notice",
            path,
            regions: keptBy(regions, target),
            steps: [{ ...step, target: next, inside: shared(path, target.written) }],
          };
      chart.places.push(place);
      return { place, written: onArrival ? next.written : [] };
    }, target);
  }

  /** A dialogue that is a call, as places that another can lead to. It ends in the callee's final. */
  function callIn({ path, each: { dialogue } }: EachPlace): Place {
    const { invoke } = dialogue as Extract<typeof dialogue, { kind: "call" }>;
    const { finals } = file.protocols.find(({ name }) => name.text === invoke.protocol.text)!;
    const exits = finals.map(({ name: { text: name } }): [string, Target] => [
      name,
      { place: { id: nextId(), chart, kind: "final", path, regions: [], name }, written: [] },
    ]);
    const call = { kind: "call", invokes: [invoke], continuations: undefined, span: invoke.span } as const;
    const place: Place = { id: nextId(), chart, kind: "call", path, regions: [], call, exits: new Map(exits) };
    chart.places.push(place, ...exits.map(([, end]) => end.place));
    return place;
  }

  for (const place of chart.places.slice()) {
    const state = place.path.at(-1)?.name.text ?? "";
    const opening = exitWay(state, INTO_DIALOGUE);
    if (place.kind === "each" && ways[opening]) {
      const first = { place: place.inline ?? callIn(place), written: [] };
      place.inline = through(opening, { path: place.path, regions: [] }, first).place;
    }
    if ("exits" in place)
      for (const [exit, target] of place.exits) place.exits.set(exit, through(exitWay(state, exit), place, target));
    if ("steps" in place)
      place.steps.forEach((step, at) => {
        const region = place.kind === "then" ? place.regions.at(-1)?.name.text : undefined;
        const way = eventWay(step.event.span.start, place.kind === "plain" ? state : region);
        const from = { path: step.inside, regions: place.regions };
        place.steps[at] = {
          ...step,
          notices: ways[way]?.notices ?? [],
          target: through(way, from, step.target, step.event),
        };
      });
  }
  chart.start = through(START, OUTSIDE, chart.start);
}
