// A member that missed a deadline is asked to take part again.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { describeNode, printEvent, printInvoke } from "../joint/print.js";
import { stepOf } from "../joint/steps.js";
import type { Recall } from "../projection/explore.js";
import { entryOf } from "../projection/position.js";
import type { Analysis } from "./check.js";
import { runOf, who, witnesses } from "./evidence.js";
import type { Fault } from "./fault.js";

export function* droppedRecipient(analysis: Analysis): Iterable<Fault> {
  const calls = analysis.modules.flatMap((callee) =>
    entryOf(callee).involves ? callee.callers.filter(({ dropped }) => dropped) : [],
  );
  for (const recall of [...analysis.recalls, ...calls.map((position): Recall => ({ position }))]) {
    const { position, transition } = recall;
    yield { module: position.module, causes: [transition?.event ?? position.node], word: () => word(analysis, recall) };
  }
}

function word(analysis: Analysis, { position, transition }: Recall): Diagnostic {
  const { node, module } = position;
  let what = describeNode(node);
  if (transition) what = `\`${printEvent(transition.event)}\``;
  else if (node.kind === "call") what = `the call \`${printInvoke(node.invoke)}\``;
  const trail = witnesses(analysis).one(
    module,
    () => 0,
    (at) => at.position === position,
  );
  const last = { ...stepOf(node, transition, 0), note: "involves the member that was dropped" };
  return {
    code: "dropped-recipient",
    span: last.span,
    message: `By now ${who(module)} may have missed a deadline and been dropped, but ${what} can still involve it.`,
    runs: [runOf(analysis, "A shortest run that shows it", trail, position, last)],
    help: "Sort the members that answer in time `into` a group, and go on with that group alone.",
  };
}
