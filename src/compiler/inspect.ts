// What `psc inspect` shows of a file.
import { validSenders } from "../checks/valid-senders.js";
import { positionAt } from "../diagnostics/lines.js";
import type { Protocol } from "../joint/model.js";
import { listNotices, type Reason } from "../joint/notices.js";
import { printEvent, printTrigger } from "../joint/print.js";
import { streamsOf } from "../joint/properties.js";
import { enteredStates } from "../reachability/reachability.js";
import { termination, type Termination } from "../reachability/termination.js";
import type { Compilation } from "./compile.js";

export interface Inspection {
  /** The protocols that the file declares; none if an error stopped the checks from running. */
  readonly protocols: readonly InspectedProtocol[];
}

interface InspectedProtocol extends Termination {
  readonly name: string;
  /** The streamed messages that its own events send. Absent if there are none. */
  readonly streams?: readonly string[];
  /** The named states at every depth in the order written, then the finals. */
  readonly states: readonly {
    readonly name: string;
    readonly reachable: boolean;
    readonly validSenders: readonly string[];
  }[];
  /** Its states with interrupts, in the order written. Absent if there are none. */
  readonly regions?: readonly {
    readonly state: string;
    readonly keeper: string;
    /** The trigger, if any, and the first event of each. */
    readonly interrupts: readonly string[];
  }[];
  /** Those of the protocol and of all that it calls: one for each place in the text and each recipient. */
  readonly notices: readonly {
    readonly from: string;
    /** A role or a bound name, which may be a group. */
    readonly to: string;
    /** Absent unless the place is in an imported file. */
    readonly file?: string;
    readonly line: number;
    /** The finding that it mends. */
    readonly because: Reason;
  }[];
}

export function inspect({ analysis }: Compilation): Inspection {
  if (!analysis) return { protocols: [] };
  const { joint, reachability } = analysis;
  const terminationOf = termination(joint, reachability);
  const protocols = joint.own.map((protocol) => {
    const entered = enteredStates(protocol, reachability);
    const states = [...protocol.states, ...protocol.finals].map((state) => {
      const reachable = "kind" in state ? reachability.reached.has(state) : entered.has(state);
      return { name: state.name, reachable, validSenders: reachable ? validSenders(analysis, state) : [] };
    });
    const streams = streamsOf(protocol);
    const regions = regionsIn(protocol);
    const notices = listNotices([protocol]).map(({ from, to, span: { source, start }, because }) => {
      const { line } = positionAt(source, start);
      return { from, to, ...(source !== joint.source && { file: source.path }), line, because };
    });
    return {
      name: protocol.declaration.name.text,
      ...terminationOf(protocol),
      ...(streams.length > 0 && { streams }),
      states,
      ...(regions.length > 0 && { regions }),
      notices,
    };
  });
  return { protocols };
}

function regionsIn({ states, interrupts }: Protocol): NonNullable<InspectedProtocol["regions"]> {
  return [...interrupts]
    .sort(([a], [b]) => states.indexOf(a.state) - states.indexOf(b.state))
    .map(([{ state, keeper }, { transitions }]) => ({
      state: state.name,
      keeper: keeper.text,
      interrupts: transitions.map(
        ({ trigger, event }) => (trigger ? `${printTrigger(trigger)}: ` : "") + printEvent(event),
      ),
    }));
}
