// Several agents may send, and one of them would not hear that it has lost.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Event, Region } from "../joint/model.js";
import { describeNode, printEvent } from "../joint/print.js";
import { printSet } from "../joint/sets.js";
import { sendsOf } from "../projection/offers.js";
import { regionCrossed } from "../projection/own-regions.js";
import type { Step } from "../projection/position.js";
import { runTo } from "../reachability/runs.js";
import type { Analysis } from "./analysis.js";
import { capital, nextLine } from "./evidence.js";
import type { Fault } from "./fault.js";
import { tell, tellHelp } from "./telling.js";
import { isValidSender } from "./valid-senders.js";

export function* race(analysis: Analysis): Iterable<Fault> {
  for (const module of analysis.modules) {
    for (const position of module.positions) {
      const own = position.acts && isValidSender(position) ? sendsOf(position)[0]?.transition?.event : undefined;
      if (!own) continue;
      for (const step of position.steps) {
        const rival = step.kind === "silent" && !step.interrupt ? step.transition?.event : undefined;
        if (rival) yield { module, causes: [rival], word: () => word(analysis, step, own, rival) };
      }
    }
  }
}

function acrossHelp({ state, keeper }: Region, name: string): string {
  return `Send that event to \`${name}\` too, and let a later one of \`${keeper.text}\` cross the border of \`${state.name}\`: add \`and <message> to ${name} then ${keeper.text} decides …\`.`;
}

function word(analysis: Analysis, step: Step, own: Event, rival: Event): Diagnostic {
  const { node } = step.from;
  const name = own.anyOf ? printSet(own.anyOf) : own.sender.text;
  const region = regionCrossed(step);
  const loser = own.anyOf ? `${own === rival ? "another" : "a"} member of \`${name}\`` : `\`${name}\``;
  return {
    code: "race",
    span: rival.span,
    message: `${capital(loser)} may also send in ${describeNode(node)}, and would not hear that \`${printEvent(rival)}\` came first.`,
    related: own === rival ? [] : [{ span: own.span, message: `${loser} may send this at the same time` }],
    runs: [runTo(analysis, node, nextLine(step, `${name} does not see this, and may still send`))],
    help: region && region.keeper.text !== rival.sender.text ? acrossHelp(region, name) : tellHelp(name, rival),
    repairs: tell(node.protocol, [rival], name),
  };
}
