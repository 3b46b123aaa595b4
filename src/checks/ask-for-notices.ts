// The repair that leaves the telling to the compiler: `with notices`.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { insertAfter, type Repair } from "../diagnostics/repair.js";
import { hasDeadline, transitionsOf, withCallers } from "../joint/graph.js";
import type { Joint, Protocol } from "../joint/model.js";
import { printList } from "../joint/print.js";
import { withCallees } from "../joint/properties.js";
import { hasRegions, isFailure } from "../joint/regions.js";

/** The finding, which is about a role of `protocol`, with that repair before its others. */
export function withNoticesFirst(diagnostic: Diagnostic, protocol: Protocol, joint: Joint): Diagnostic {
  const callers = withCallers(joint.protocols, (one) => one === protocol);
  const own = joint.own.filter((one) => callers.has(one));
  // Notices cover a call in their own protocol's runs only, so every protocol that leads here must ask.
  const started = own.filter(({ startable }) => startable);
  const asking = (started.length > 0 ? started : own).filter(({ declaration }) => !declaration.notices);
  const [first, ...others] = asking.map(({ declaration }) => insertAfter(declaration.head, " with notices"));
  if (!first) return { ...diagnostic, help: `${whyNotMended(protocol)} ${diagnostic.help ?? ""}`.trimEnd() };
  const names = printList(asking.map(({ name }) => name));
  const byHand = diagnostic.help ? ` Or do it yourself. ${diagnostic.help}` : "";
  const repair: Repair = {
    title: `Add \`with notices\` to ${names}`,
    help: `Write \`with notices\` after the roles of ${names}, and the compiler tells each agent what it must know.${byHand}`,
    edits: [first, ...others],
    // Who knows a bound name is judged only once every agent can follow the run.
    uncovers: {
      code: "unknown-recipient",
      help: `\`with notices\` after the roles of ${names} mends this, and then an \`unknown-recipient\` is left. Or do it yourself.`,
    },
  };
  return { ...diagnostic, repairs: [repair, ...(diagnostic.repairs ?? [])] };
}

/** For a finding that stands although the protocol has notices. */
function whyNotMended(protocol: Protocol): string {
  const { states, nodes } = protocol;
  const called = withCallees([protocol]);
  const reasons = [
    states.some(({ among }) => among) && "None leaves an `among`.",
    nodes.some(hasDeadline) &&
      "After a `within`, a notice can go only to an `into` group or a picked name, and only from a sender that " +
        "knows who that is. So let the hub send the last message of each branch.",
    hasRegions(called) && "An event that leaves a region can carry one only to its keeper, or from it.",
    transitionsOf(called).some(isFailure) &&
      "None goes to an agent that may have been dropped, so give the runs after a `failed` states of their own.",
  ];
  return ["Notices cannot mend this.", ...reasons.filter(Boolean)].join(" ");
}
