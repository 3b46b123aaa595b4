// Puts the traces of all the agents of a conversation in the order in which its events happen.
import { reachedBy, type Trace, type Tracer } from "../core/trace.js";

export type Happening = Exclude<Trace, { type: "proposed" | "received" | "notice" }>;

export function recorder(record: (happening: Happening) => void): Tracer {
  // A proposed event happens when its recipient takes it, which its sender learns only later.
  const proposals = new Map<string, Extract<Trace, { type: "proposed" }>>();
  const pair = (conversation: string, from: string, to: string | undefined): string =>
    JSON.stringify([conversation, from, to]);
  return (trace) => {
    const { conversation, agent } = trace;
    if (trace.type === "proposed") proposals.set(pair(conversation, agent, reachedBy(trace.event)[0]), trace);
    else if (trace.type === "received" || trace.type === "notice") {
      const key = pair(conversation, trace.from, agent);
      const proposal = proposals.get(key);
      proposals.delete(key);
      if (proposal) record({ ...proposal, type: "sent", proposed: true });
    } else if (trace.type !== "sent") record(trace);
    else if (!trace.proposed) {
      for (const to of reachedBy(trace.event)) proposals.delete(pair(conversation, agent, to));
      record(trace);
    }
  };
}
