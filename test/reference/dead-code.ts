// The warnings about what can never happen.
import { isEndless, transitionsOf, type Chart } from "./chart.js";
import type { Graph, Node } from "./explore.js";
import { finalOf, placesOf } from "./frame.js";
import { failedIn } from "./regions.js";

/** Nobody chooses that an agent fails. */
const chosen = ({ edges }: Node) => edges.filter(({ move }) => !move.occurrence || !failedIn(move.occurrence.step));

/** Whether some run comes to where it can only go on for ever, in no endless state. Wherever the search stopped, a final may follow. */
export function hasForcedLoop({ nodes }: Graph): boolean {
  const sources = new Map<Node, Node[]>(nodes.map((node) => [node, []]));
  for (const node of nodes) for (const { to } of chosen(node)) if (to) sources.get(to)!.push(node);
  const free = new Set(
    nodes.filter(
      (node) =>
        finalOf(node.frame) !== undefined ||
        placesOf(node.frame).some(isEndless) ||
        chosen(node).length === 0 ||
        chosen(node).some(({ to }) => !to),
    ),
  );
  for (const node of free) for (const source of sources.get(node)!) free.add(source);
  return free.size < nodes.length;
}

/** `entered` are the places that a run can reach, guards aside. */
export function hasDeadTransition({ places }: Chart, entered: ReadonlySet<Chart["places"][number]>): boolean {
  const named = places.filter(({ kind }) => kind === "plain" || kind === "call" || kind === "each");
  return named.some(
    (place) =>
      entered.has(place) &&
      place.path
        .slice(0, -1)
        .flatMap(transitionsOf)
        .some(
          ({ trigger, events }) =>
            (trigger?.kind === "after" && place.kind !== "plain") ||
            !named.some((other) => "steps" in other && other.steps.some(({ event }) => event === events[0])),
        ),
  );
}
