// Moves whole stacks of machines one step at a time, with no summary of a call.
import type { Caller } from "../../src/machine/early-ending.js";
import { afterFailure, ending, finalsOf, NO_FINAL } from "../../src/machine/ending.js";
import type { Machine, Receive, View } from "../../src/machine/machine.js";
import { exitOf, hasAction, machineName, receptionsOf } from "../../src/machine/step.js";
import { marksOf, type Mark } from "../reference/entries.js";
import type { Graph, Node } from "../reference/explore.js";
import type { Move } from "../reference/semantics.js";

/** How many more calls a search opens. */
const DEEPER = 4;

export interface Place {
  readonly callers: readonly Caller[];
  readonly machine: Machine;
  readonly view: View;
}

const numbers = new Map<object, number>();
const numberOf = (item: object) => numbers.get(item) ?? numbers.set(item, numbers.size).size - 1;
export const keyOf = ({ callers, view }: Place) => [...callers.map(({ call }) => call), view].map(numberOf).join();
const distinct = (places: Place[]) => [...new Map(places.map((place) => [keyOf(place), place])).values()];

export const waits = (view: View) => hasAction(view) || receptionsOf(view).length > 0;

export class Walker {
  /** The outermost comes first. */
  constructor(readonly machines: readonly Machine[]) {}

  /** The ending of the outermost call, if the run may be complete. */
  endingIfComplete(place: Place): string | undefined {
    const last = this.returning(place).at(-1)!;
    return last.callers.length === 0 ? last.view.ending : undefined;
  }

  /** Where the agent is once it has left the calls in which it has nothing to wait for. */
  settled(place: Place): Place {
    const places = this.returning(place);
    return places.find(({ view }) => waits(view)) ?? places.at(-1)!;
  }

  /** For each open call, the finals with which some sequence of steps leaves it. */
  search(start: Place): string[] {
    const finals = [...start.callers, start].map(() => new Array<string>());
    const found = new Map([["", { place: start, open: start.callers.length }]]);
    for (const { place, open } of found.values()) {
      const { callers, view } = place;
      if (callers.length === open) finals[open]!.push(...finalsOf(view.ending ?? ""));
      let failed = finalsOf(view.ifFailed ?? "");
      for (let depth = callers.length; depth >= 0; depth--) {
        if (depth <= open) finals[depth]!.push(...failed);
        const { ifFailed = {} } = callers[depth - 1]?.call ?? {};
        const parts = [...failed.map(afterFailure), ...(waits(view) ? [NO_FINAL] : [])];
        failed = parts.flatMap((part) => finalsOf(ifFailed[part] ?? ""));
      }
      for (const next of [
        ...this.receptions(place).map(([, after]) => after),
        ...(view.moves ?? []).map(({ to }) => this.go(place, [], to)),
        ...this.unprompted(place),
        ...this.returning(place).slice(1, 2),
      ]) {
        const left = Math.min(open, next.callers.length);
        if (next.callers.length <= left + DEEPER) found.set(`${left} ${keyOf(next)}`, { place: next, open: left });
      }
    }
    return finals.map(ending);
  }

  /** Each node of the joint runs with the places in which the agent can then be. It passes over dialogues that it leads. */
  *along({ nodes }: Graph, agent: string): Generator<{ node: Node; places: Place[] }> {
    const found = new Map<string, { node: Node; places: Place[] | undefined }>();
    if (nodes[0]) found.set("", { node: nodes[0], places: undefined });
    for (const { node, places } of found.values()) {
      if (places) yield { node, places };
      for (const { move, to } of node.edges) {
        if (!to || move.dropped.includes(agent)) continue;
        let next = move.involved.includes(agent) ? this.after(places, move, agent) : places;
        for (const mark of marksOf(move, agent))
          if (mark.leaving.by === "end" || !move.involved.includes(agent)) next = this.afterMark(next!, mark);
        found.set(`${numberOf(to)} ${next?.map(keyOf).join(" ")}`, { node: to, places: next });
      }
    }
  }

  private after(places: Place[] | undefined, { occurrence, sides, stack, actor }: Move, agent: string): Place[] {
    const root = { callers: [], machine: this.machines[0]!, view: {} };
    const from = places ?? (root.machine.entry ? [this.go(root, [])] : []);
    if (!occurrence || sides.some(({ hub }) => hub === agent)) return from;
    const ready = this.closure(from);
    if (!places) ready.push({ ...root, view: { receives: root.machine.joins } });

    const { sender, acts } = occurrence.step.event;
    const protocol = stack.at(-1)!.place.chart.name;
    const sent = acts.flatMap((act) =>
      act.kind === "send" ? act.message.text : act.kind === "decides" ? act.word.text : [],
    );
    const own = acts.find((_, index) => occurrence.recipients[index]!.includes(agent));
    const next = ready.flatMap((place) => {
      if (actor !== agent)
        return this.receptions(place)
          .filter(
            ([label]) => own?.kind === "send" && label.startsWith(`${protocol}: ${sender.text} ${own.message.text} `),
          )
          .map(([, after]) => after);
      return (place.view.moves ?? [])
        .filter((move) => {
          const words = move.acts.flatMap((act) =>
            "send" in act ? act.send.name : "decides" in act ? act.decides : [],
          );
          return words.toSorted().join() === sent.toSorted().join();
        })
        .map(({ to }) => this.go(place, [], to));
    });
    return distinct(next);
  }

  /** An agent that only marks can still reach has no edges for them, and stays where it is. */
  private afterMark(places: Place[], { leaving: { chart, by } }: Mark): Place[] {
    const start = ` + ${chart.name} ${by === "interrupt" ? "interrupts" : "ends"} `;
    const next = this.closure(places).flatMap((place) =>
      this.receptions(place).flatMap(([label, after]) => (label.startsWith(start) ? after : [])),
    );
    return next.length > 0 ? distinct(next) : places;
  }

  private closure(places: Place[]): Place[] {
    const reached = new Map(places.map((place) => [keyOf(place), place]));
    for (const place of reached.values())
      for (const next of [...this.returning(place), ...this.unprompted(place)]) reached.set(keyOf(next), next);
    return [...reached.values()];
  }

  private receptions(place: Place): [string, Place][] {
    return [...this.byLabel(place, place.view.receives), ...this.interruptions(place)];
  }

  /** Those of a caller's regions end the calls inside. */
  private interruptions(place: Place): [string, Place][] {
    const around = place.callers.flatMap(({ machine, call }, depth) =>
      this.byLabel({ callers: place.callers.slice(0, depth), machine, view: {} }, call.interrupts),
    );
    return [...this.byLabel(place, place.view.interrupts), ...around];
  }

  private byLabel(place: Place, receives: View["receives"]): [string, Place][] {
    return Object.entries(receives ?? {}).map(([label, receive]) => [label, this.receive(place, receive)]);
  }

  private receive(place: Place, { push = [], to }: Receive): Place {
    return this.go(place, push, to);
  }

  private unprompted(place: Place): Place[] {
    const { enter, each, parallel } = place.view;
    if (enter) return [this.go(place, [enter.call])];
    return (each ? [each.to] : Object.values(parallel?.to ?? {})).map((to) => this.go(place, [], to));
  }

  private go({ callers, machine }: Place, keys: readonly string[], to?: string): Place {
    for (const key of keys) {
      const call = machine.calls![key]!;
      callers = [...callers, { machine, call }];
      machine = this.machines.find((one) => machineName(one) === call.callee)!;
    }
    return { callers, machine, view: machine.views[to ?? machine.entry!.view]! };
  }

  /** The place, then those of its callers for as long as each call may have ended. */
  private returning(place: Place): Place[] {
    const caller = place.callers.at(-1);
    if (!caller || place.view.ending === undefined) return [place];
    const view = caller.machine.views[caller.call.returns[exitOf(place.view)!]!]!;
    return [place, ...this.returning({ callers: place.callers.slice(0, -1), machine: caller.machine, view })];
  }
}
