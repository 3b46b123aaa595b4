// An agent needs to know who a bound name stands for, and may not have been told.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { printEvent } from "../joint/print.js";
import { parseSlot } from "../machine/slot.js";
import type { UntoldAfterMark, Untold } from "../projection/needs.js";
import type { Projection } from "../projection/projection.js";
import type { Tagger } from "../projection/witness.js";
import { NOT_YET_NAMED } from "../reachability/seats.js";
import type { Analysis } from "./analysis.js";
import { capital, runOf, whatComes, who, witnesses } from "./evidence.js";
import type { Fault } from "./fault.js";

export function* unknownRecipient(analysis: Analysis, { needs }: Projection): Iterable<Fault> {
  for (const untold of needs.untold) {
    const { node } = untold.step.from;
    const cause = `${node.protocol.name} ${untold.step.from.module.role.name} ${untold.name}`;
    yield { module: untold.step.from.module, causes: [untold.use.span, cause], word: () => word(analysis, untold) };
  }
  for (const untold of needs.untoldAfterMark) {
    const { module, node } = untold.mark.from;
    yield { module, causes: [`${module.name} ${node.region?.number}`], word: () => wordAfterMark(analysis, untold) };
  }
}

function wordAfterMark(analysis: Analysis, { slot, position, mark }: UntoldAfterMark): Diagnostic {
  const { module, node } = mark.from;
  const passed: Tagger = (tag, taken) => (taken === mark ? 1 : tag);
  const trail = witnesses(analysis).one(position.module, passed, (at) => at.tag === 1 && at.position === position);
  const role = parseSlot(slot)?.role ?? slot;
  return {
    code: "unknown-recipient",
    span: position.node.span,
    message: `${capital(who(position.module))} needs \`${role}\` from here on, but may not know who that is: the first that it sees of \`${module.protocol.name}\` can be ${whatComes(mark)}, and a mark tells no roles.`,
    related: [{ span: node.span, message: "the call begins in this region" }],
    runs: [runOf(analysis, "A shortest run that shows it", trail, position)],
    help: `Begin \`${module.protocol.name}\` in a state outside the region, and enter the region with a message to \`${module.role.name}\`.`,
  };
}

function word(analysis: Analysis, { name, use, step }: Untold): Diagnostic {
  const { module } = step.from;
  const event = step.transition?.event;
  const passed: Tagger = (tag, taken) => (taken === step ? 1 : tag);
  const trail = witnesses(analysis).one(module, passed, (at) => at.tag === 1 && at.position === use.position);
  const origin = event ? `\`${printEvent(event)}\` does not tell it` : "only the hub knows who is in it";
  // A member of a late group that has been replaced goes by the name that it was picked under.
  const [picked = name] = [...use.position.seat.names].filter((held) => held !== name && held !== NOT_YET_NAMED);
  const role = module.role.name === name ? picked : module.role.name;
  return {
    code: "unknown-recipient",
    span: use.span,
    message: `${capital(who(module))} must ${use.purpose} \`${name}\`, but may not know who that is: ${origin}.`,
    related: [
      { span: event?.span ?? (step.from.node.owner ?? step.from.node).span, message: `\`${name}\` is bound here` },
    ],
    runs: [runOf(analysis, "A shortest run that shows it", trail, use.position)],
    help: `A message tells its recipients the names that it is sent to. Send one with no fields \`to {${role}, ${name}}\` first, or leave this step to an agent that knows \`${name}\`.`,
  };
}
