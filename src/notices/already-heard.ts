// An event of notices that the written chart needs can become spare, once earlier events have notices for other reasons.
import { entryOf, type Position } from "../projection/position.js";
import { NONE, type Entry, type Sites } from "./sites.js";

/** Says whether some agent that a notice reaches may have missed the event before. */
export function tellsNews({ all }: Sites): (entry: Entry) => boolean {
  const sent = all.flatMap(({ entries }) => entries.filter(({ label }) => label !== NONE));
  const told = new Set(sent.flatMap(({ hearers }) => hearers.map(({ step }) => step)));
  return ({ hearers }) => {
    const earlier = new Set<Position>(hearers.map(({ step }) => step.from));
    for (const position of earlier) {
      for (const step of position.sources) {
        if (step.kind === "skip" || (step.kind === "silent" && !told.has(step))) return true;
        if (step.via) earlier.add(step.via);
        else if (step.kind === "dialogue") earlier.add(step.from);
      }
      if (position === entryOf(position.module))
        for (const caller of position.module.callers) if (!caller.dropped) earlier.add(caller);
    }
    return false;
  };
}
