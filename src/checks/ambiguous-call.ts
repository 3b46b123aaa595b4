// A message does not tell an agent which calls have begun or ended.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { stepOf } from "../joint/steps.js";
import type { Module, Position, Step } from "../projection/position.js";
import type { Projection } from "../projection/projection.js";
import { rootsOf, type Tagger, type Trail } from "../projection/witness.js";
import { runTo } from "../reachability/runs.js";
import type { Analysis } from "./analysis.js";
import { capital, distinct, isSeen, nextLine, runOf, whatComes, who, witnesses } from "./evidence.js";
import type { Fault } from "./fault.js";

/** More than any depth that a search reaches. */
const JUST_GOT = 2 ** 20;

export function* ambiguousCall(analysis: Analysis, { conflicts }: Projection): Iterable<Fault> {
  for (const conflict of conflicts) {
    const { module } = conflict;
    if (conflict.kind === "stack") {
      const { first, second } = conflict;
      yield { module, causes: [first.label], word: () => wordStack(analysis, module, first, second) };
    } else if (conflict.kind === "depth") {
      yield { module, causes: [conflict.call], word: () => wordDepth(analysis, conflict.call) };
    }
  }
}

function wordStack(analysis: Analysis, module: Module, first: Step, second: Step): Diagnostic {
  // A tag counts the open calls that the agent has seen into. Just after the message, it also says how many were new.
  const calls: Tagger = (tag, step, depth) => {
    const known = Math.min(tag % JUST_GOT, depth);
    if (!isSeen(step)) return known;
    return depth + (step.label === first.label ? JUST_GOT * (1 + depth - known) : 0);
  };
  const justGot = ({ tag, step }: Trail): boolean => tag >= JUST_GOT && step !== undefined;
  const trails = witnesses(analysis).two(
    rootsOf(module),
    [calls, calls],
    (a, b) => justGot(a) && justGot(b) && (a.tag !== b.tag || a.stack !== b.stack),
  );
  const event = first.transition?.event;
  const other = second.transition?.event;
  const agent = who(module);
  const run = (title: string, index: 0 | 1, step: Step) =>
    runOf(analysis, title, trails?.[index], step.from, trails ? undefined : nextLine(step, "in which call?"));
  return {
    code: "ambiguous-call",
    span: event?.span ?? first.from.node.span,
    message: `${capital(agent)} cannot tell which call ${whatComes(first)} belongs to: a call may have begun or ended unseen.`,
    related: other && other !== event ? [{ span: other.span, message: "this looks the same, in another call" }] : [],
    runs: distinct(
      run("One run", 0, first),
      run(`This run looks the same to ${agent}, with other calls open`, 1, second),
    ),
    help: `Send \`${module.role.name}\` a message when the call begins or ends, or give a call's first message a name of its own.`,
  };
}

function wordDepth(analysis: Analysis, { module, node }: Position): Diagnostic {
  const line = stepOf(node, undefined, 0);
  return {
    code: "ambiguous-call",
    span: line.span,
    message: `${capital(who(module))} cannot tell how many times \`${line.text}\` has begun, and it has to know once those calls return.`,
    runs: [runTo(analysis, node, { ...line, note: `${module.role.name} does not see this begin` })],
    help: `Send \`${module.role.name}\` a message before each of these calls.`,
  };
}
