// A run is complete, and an agent that cannot tell goes on waiting.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Event } from "../joint/model.js";
import { closure, isMarkAlone, sendReceived, type Step } from "../projection/position.js";
import type { Projection } from "../projection/projection.js";
import type { Conflict, View } from "../projection/view.js";
import type { Tagger } from "../projection/witness.js";
import type { Analysis } from "./analysis.js";
import { capital, isSeen, lastUnseen, nextLine, runOf, whatComes, who, witnesses } from "./evidence.js";
import type { Fault } from "./fault.js";
import { answerers } from "./set-wording.js";
import { replaces, tell, tellHelp } from "./telling.js";

type Waiting = Extract<Conflict, { kind: "waiting" }>;

export function* leftWaiting(analysis: Analysis, { conflicts }: Projection): Iterable<Fault> {
  for (const conflict of conflicts) {
    if (conflict.kind !== "waiting") continue;
    const { module, expected } = conflict;
    const cause = `${module.name} ${(expected.transition?.event ?? expected.from.node).span.start}`;
    yield { module, causes: [cause], word: () => word(analysis, conflict) };
  }
}

function word(analysis: Analysis, { module, view, expected, root }: Waiting): Diagnostic {
  const tookPart: Tagger = (tag, step) => (isSeen(step) ? 1 : tag);
  const trails = witnesses(analysis).two(
    [root],
    [tookPart, tookPart],
    ({ position, stack, tag }, other) =>
      tag === 1 && !stack && position.node.kind === "final" && !position.dropped && other.position === expected.from,
  );
  const awaited = expected.transition?.event;
  const last = lastUnseen(trails?.[0]);
  const ender = last?.transition?.event;
  const { name } = (last?.from.module ?? module).role;
  const service = `If it really may or may not be asked again, declare \`service ${root.role.late ? "late " : ""}${root.role.name}\` in \`${root.protocol.name}\`.`;
  const events = partings(view);
  const repairs = [
    ...tell(module.protocol, events, module.role.name),
    ...answerers(module.protocol).flatMap(({ text }) => tell(module.protocol, events, text)),
    ...(last && ender && !events.includes(ender) ? tell(last.from.node.protocol, [ender], name) : []),
  ];
  const replacing = events.find((event) => replaces(event, name));
  const remedy = replacing
    ? tellHelp(name, replacing)
    : `Send \`${name}\` a message with no fields on the runs in which it is no longer needed.`;
  const agent = who(module);
  const start = view.kernel[0]?.position ?? expected.from;
  return {
    code: "left-waiting",
    span: (ender ?? awaited ?? expected.from.node).span,
    message: `${capital(agent)} could wait for ever for ${waitedFor(expected)}: the run can also be complete without a word to it.`,
    related: awaited && ender && ender !== awaited ? [{ span: awaited.span, message: `${agent} waits for this` }] : [],
    runs: [
      runOf(analysis, "This run is complete", trails?.[0], start),
      runOf(
        analysis,
        `This run looks the same to ${agent} until its last step`,
        trails?.[1],
        expected.from,
        nextLine(expected, isMarkAlone(expected) ? "it may be needed again after this" : "it is needed again"),
      ),
    ],
    help: `${remedy} ${service}`,
    repairs: repairs.map((repair) => ({ ...repair, help: `${repair.help} ${service}` })),
  };
}

function waitedFor(step: Step): string {
  if (isMarkAlone(step)) return `${whatComes(step)}, after which it may be needed`;
  return `${sendReceived(step) ? "" : "a notice of "}${whatComes(step)}`;
}

/** The unseen events after which nothing in this call involves the agent. */
function partings({ kernel }: View): Event[] {
  const steps = [...closure(kernel.map(({ position }) => position))].flatMap((at) => (at.involves ? at.steps : []));
  return steps.flatMap(({ kind, to, transition }) => (kind === "silent" && !to.involves && transition?.event) || []);
}
