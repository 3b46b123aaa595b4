// Puts the traces of all the agents of a conversation in the order in which its events happen.
import { reachedBy, type Trace, type Tracer } from "../core/trace.js";

type TraceOf<Type> = Extract<Trace, { type: Type }>;

/** `interrupts` is set on the first event of an interrupt. */
export type Happening =
  (TraceOf<"sent"> & { readonly interrupts?: true }) | TraceOf<"split" | "joined" | "dropped" | "failed">;

export function recorder(record: (happening: Happening) => void): Tracer {
  // A proposed event happens when its recipient takes it, which its sender learns only later.
  const proposals = new Map<string, TraceOf<"proposed">>();
  // By keeper, the interrupt whose event it traces next.
  const interrupts = new Map<string, TraceOf<"interrupting">>();
  const keyOf = (...parts: (string | number | undefined)[]): string => JSON.stringify(parts);
  const takeInterrupt = ({ conversation, agent }: Trace): TraceOf<"interrupting"> | undefined => {
    if (interrupts.size === 0) return undefined;
    const interrupt = interrupts.get(keyOf(conversation, agent));
    interrupts.delete(keyOf(conversation, agent));
    return interrupt;
  };
  return (trace) => {
    const { conversation, agent } = trace;
    switch (trace.type) {
      case "proposed":
        return void proposals.set(keyOf(conversation, agent, reachedBy(trace.event)[0], trace.region), trace);
      case "interrupting":
        return void interrupts.set(keyOf(conversation, agent), trace);
      case "received":
      case "notice": {
        const interrupt = takeInterrupt(trace);
        const key = keyOf(conversation, trace.from, agent, interrupt?.region);
        const proposal = proposals.get(key);
        proposals.delete(key);
        if (proposal) record({ ...proposal, type: "sent", proposed: true, ...(interrupt && { interrupts: true }) });
        return;
      }
      case "sent":
        if (trace.proposed) return;
        for (const to of reachedBy(trace.event)) proposals.delete(keyOf(conversation, agent, to, undefined));
        return record(takeInterrupt(trace) ? { ...trace, interrupts: true } : trace);
      case "split":
      case "joined":
      case "dropped":
      case "failed":
        return record(trace);
      default:
        return;
    }
  };
}
