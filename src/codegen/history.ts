// Which messages can be the last that an agent has seen in each view. This is what types `last`.
import type { Message } from "../joint/model.js";
import { regionsOf } from "../joint/regions.js";
import { hasRegions } from "../joint/regions.js";
import { sendReceived, type Module, type Position } from "../projection/position.js";
import type { Projection } from "../projection/projection.js";
import { framesOf, type Edge, type Frame, type View } from "../projection/view.js";

/** Undefined stands for no message yet. */
export type Lasts = ReadonlySet<Message | undefined>;

export interface History {
  /** In a view, or for a module, as one of its calls begins. */
  at(place: View | Module): Lasts;
}

/** Undefined for a notice or a mark that comes alone. */
export function messageOf({ steps: [step] }: Edge): Message | undefined {
  return step && sendReceived(step)?.message;
}

/** A frame stands for all the places inside its call, from any of which an interrupt can come. */
type Place = View | Module | Frame;

/** `received` counts only messages from others, and starts afresh in each dialogue. */
export function history({ modules, automaton }: Projection, counting: "all" | "received"): History {
  const lasts = new Map<Place, Set<Message | undefined>>();
  const flows = new Map<Place, Place[]>();
  const work: [Place, Message | undefined][] = [];
  const flow = (from: Place, to: Place): unknown => flows.get(from)?.push(to) ?? flows.set(from, [to]);
  const follow = (from: readonly Place[], edge: Edge): void => {
    const message = messageOf(edge);
    if (message) work.push([edge.to, message]);
    for (const place of from) {
      if (!message) flow(place, edge.to);
      for (const { callee } of framesOf(edge.push)) flow(place, callee);
    }
  };
  const frames = hasRegions(modules.map(({ protocol }) => protocol))
    ? modules.flatMap((module) => automaton(module).waiting)
    : [];
  for (const frame of frames) {
    const inner = frames.filter(({ module }) => module === frame.callee);
    for (const place of [...automaton(frame.callee).views.values(), ...inner]) flow(place, frame);
    for (const edge of frame.interrupts.values()) follow([frame], edge);
  }
  /** Where the agent can be when it leaves the view. For a region's interrupts that is anywhere in the region. */
  const placesOf = (view: View): Place[] => {
    const { module, region } = view;
    if (!region) return [view];
    const isInside = ({ node }: Position): boolean => regionsOf(node).includes(region);
    return [
      ...[...automaton(module).views.values()].filter(({ kernel }) =>
        kernel.some(({ position }) => isInside(position)),
      ),
      ...frames.filter((frame) => frame.module === module && frame.calls.some(isInside)),
    ];
  };

  for (const module of modules) {
    const { views, joins, entry, waiting } = automaton(module);
    if (joins) work.push([module, undefined]);
    if (entry && (joins || waiting.length === 0)) work.push([entry, undefined]);
    for (const edge of joins?.values() ?? []) {
      work.push([edge.to, messageOf(edge)]);
      for (const { callee } of framesOf(edge.push)) work.push([callee, undefined]);
    }
    const returns = new Map<string, Set<View>>();
    for (const [ending, next] of waiting.flatMap((frame) => [...frame.returns]))
      returns.set(ending, (returns.get(ending) ?? new Set<View>()).add(next));
    for (const view of views.values()) {
      const { action } = view;
      const places = placesOf(view);
      for (const edge of view.edges.values()) follow(places, edge);
      for (const entered of view.enters) flow(view, entered);
      for (const next of returns.get(view.exit) ?? []) flow(view, next);
      if (action?.kind === "send") {
        for (const { transition, to } of action.moves) {
          const act = counting === "all" ? transition.event.acts.find(({ kind }) => kind === "send") : undefined;
          if (act?.kind === "send") work.push([to, act.message]);
          else for (const place of places) flow(place, to);
        }
      } else if (action?.kind === "enter") for (const to of [action.to, action.frame.callee]) flow(view, to);
      else if (action?.kind === "each" || action?.kind === "parallel") {
        for (const to of action.kind === "each" ? [action.to] : action.to.values()) flow(view, to);
        for (const to of action.kind === "each" ? [action.dialogue] : action.branches)
          if (counting === "all") flow(view, to);
          else work.push([to, undefined]);
      }
    }
  }
  for (const [place, message] of work) {
    const known = lasts.get(place) ?? new Set();
    if (known.has(message)) continue;
    lasts.set(place, known.add(message));
    for (const next of flows.get(place) ?? []) work.push([next, message]);
  }
  return { at: (place) => lasts.get(place) ?? new Set([undefined]) };
}
