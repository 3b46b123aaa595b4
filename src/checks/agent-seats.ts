// Follows one agent, such as a keeper or a hub, into the calls that it may or may not be passed to.
import type { CallNode, Node } from "../joint/model.js";
import { contains } from "../joint/sets.js";
import type { Seat, Seats } from "../reachability/seats.js";

/** Which seats of one protocol the agent can have. Both tests hold of a seat that it shares, or only may have. */
export interface AgentSeats {
  /** Its name in the protocol. In a callee only its roles are known. */
  readonly name?: string;
  /** Equal for those that are alike. */
  readonly key: string;
  /** It may have no part in this call. */
  readonly absent: boolean;
  mayBe(seat: Seat): boolean;
  mayBeAnother(seat: Seat): boolean;
}

/** The name must stand for one agent, and be live wherever a seat is tested. */
export function named(name: string): AgentSeats {
  return {
    name,
    key: name,
    absent: false,
    mayBe: ({ names }) => names.has(name),
    mayBeAnother: ({ names }) => !names.has(name),
  };
}

export function inCallee(agent: AgentSeats, call: CallNode, seats: Seats): AgentSeats {
  const [own, others] = [new Set<string>(), new Set<string>()];
  let { absent } = agent;
  for (const seat of seats.at(call)) {
    const roles = call.callee.roles.filter((_, index) => {
      const argument = call.invoke.arguments[index];
      return argument && contains(argument, seat.names);
    });
    absent ||= roles.length === 0 && agent.mayBe(seat);
    for (const { name } of roles) {
      if (agent.mayBe(seat)) own.add(name);
      if (agent.mayBeAnother(seat)) others.add(name);
    }
  }
  return {
    key: [[...own].sort(), [...others].sort(), absent].join("/"),
    absent,
    mayBe: ({ role }) => own.has(role),
    mayBeAnother: ({ role }) => others.has(role),
  };
}

/** Whether `name`, which stands for one agent at the node, is sure to stand for this one. */
export function isCalled(agent: AgentSeats, name: string, node: Node, seats: Seats): boolean {
  return seats.at(node).every((seat) => !seat.names.has(name) || !agent.mayBeAnother(seat));
}
