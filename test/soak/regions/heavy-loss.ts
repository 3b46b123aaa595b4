// Heavy loss alone can keep two agents apart for a whole silence. That is then a fault like any other cut.
import type { AgentEvent } from "../../../src/runtime/index.js";
import { SILENCE, type Outage, type Plan } from "../plan.js";

const HEAVY = 0.4;
/** A link tries at least a dozen times before it gives up, and sends two copies each time. */
const REPEATS = 20;

/** Gives the cut when a link ends although it has kept on trying, and none of the `outages` so far is to blame. */
export function lossWatcher({ rates }: Plan, outages: () => readonly Outage[]) {
  const unanswered = new Map<string, number>();
  return (event: AgentEvent): Outage | undefined => {
    if (!("peer" in event) || rates.loss < HEAVY) return undefined;
    const { agent, peer, time } = event;
    const key = `${agent} ${peer}`;
    const repeats = unanswered.get(key) ?? 0;
    unanswered.set(key, event.type === "repeat" ? repeats + 1 : 0);
    if (event.type !== "link-ended" || event.why !== "silent" || repeats < REPEATS) return undefined;
    if (outages().some(({ from, agents }) => from <= time && (agents.includes(agent) || agents.includes(peer))))
      return undefined;
    return { kind: "partition", from: time - SILENCE, until: time, agents: [agent], other: peer };
  };
}
