// An event that another agent sends to the keeper as a region begins or ends can carry notices to nobody else. So the
// keeper may follow it with an event of its own.
import type { Analysis } from "../checks/analysis.js";
import type { Node } from "../joint/model.js";
import { eventKey } from "../joint/print.js";
import { crossing } from "../joint/regions.js";
import { compareText } from "./order.js";
import { keeperAcross, type OwnEvent } from "./own-events.js";

/**
 * In the order of `ranks`. One at the start of a protocol serves for the events before its calls, and the places after
 * calls serve for their last events.
 */
export function placesAtBorders({ reachability }: Analysis, ranks: ReadonlyMap<Node, number>): OwnEvent[] {
  return [...ranks.keys()].flatMap((node): OwnEvent[] => {
    const { entry } = node.protocol;
    const keeper = node === entry.to ? keeperAcross(undefined, entry) : undefined;
    const places = new Map<string, OwnEvent>();
    if (keeper !== undefined) places.set("", { node, next: node, sender: keeper, follows: "start" });
    for (const transition of node.kind === "choice" && reachability.reached.has(node) ? node.transitions : []) {
      const { event, to } = transition;
      const { leaves, enters } = crossing(node, transition);
      const sender = keeperAcross(node, transition);
      if (sender !== undefined && [...leaves, ...enters].some((region) => region.keeper.text !== event.sender.text))
        places.set(eventKey(event), { node, next: to, sender, follows: event });
    }
    return [...places].sort(([a], [b]) => compareText(a, b)).map(([, place]) => place);
  });
}
