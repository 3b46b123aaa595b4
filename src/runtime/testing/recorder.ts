// Puts the traces of all the agents of a conversation in the order in which its events happen.
import { reachedBy, type Trace, type Tracer } from "../core/trace.js";

type TraceOf<Type> = Extract<Trace, { type: Type }>;

/** `interrupts` is set on the first event of an interrupt. */
export type Happening =
  (TraceOf<"sent"> & { readonly interrupts?: true }) | TraceOf<"split" | "joined" | "dropped" | "failed">;

export function recorder(record: (happening: Happening) => void): Tracer {
  // A proposed event happens when its recipient takes it, which its sender learns only later.
  const proposals = new Map<string, TraceOf<"proposed">>();
  const entries = new Map<string, TraceOf<"entered">>();
  // By keeper, the entry of the interrupt whose event it traces next.
  const interrupts = new Map<string, TraceOf<"entered"> | undefined>();
  const keyOf = (...parts: (string | number | undefined)[]): string => JSON.stringify(parts);
  const takeInterrupt = ({ conversation, agent }: Trace): TraceOf<"entered"> | undefined => {
    if (interrupts.size === 0) return undefined;
    const interrupt = interrupts.get(keyOf(conversation, agent));
    interrupts.delete(keyOf(conversation, agent));
    return interrupt;
  };
  return (trace) => {
    const { conversation, agent } = trace;
    switch (trace.type) {
      case "proposed": {
        const { event, protocol, region } = trace;
        return void proposals.set(keyOf(conversation, agent, reachedBy(event)[0], protocol, region), trace);
      }
      case "entered":
        return void entries.set(keyOf(conversation, agent, trace.entry), trace);
      case "left":
        return void entries.delete(keyOf(conversation, agent, trace.entry));
      case "interrupting":
        return void interrupts.set(keyOf(conversation, agent), entries.get(keyOf(conversation, agent, trace.entry)));
      case "received":
      case "notice": {
        const interrupt = takeInterrupt(trace);
        const key = keyOf(conversation, trace.from, agent, interrupt?.protocol, interrupt?.region);
        const proposal = proposals.get(key);
        proposals.delete(key);
        if (proposal) record({ ...proposal, type: "sent", proposed: true, ...(interrupt && { interrupts: true }) });
        return;
      }
      case "sent":
        if (trace.proposed) return;
        for (const to of reachedBy(trace.event)) proposals.delete(keyOf(conversation, agent, to, undefined, undefined));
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
