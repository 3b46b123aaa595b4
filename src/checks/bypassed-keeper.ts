// A region that can begin or end other than through its keeper.
import type { Diagnostic, Run } from "../diagnostics/diagnostic.js";
import { insertAfter, type Repair } from "../diagnostics/repair.js";
import type { Span } from "../diagnostics/source.js";
import type { Transition } from "../joint/model.js";
import { printEvent, printInvoke } from "../joint/print.js";
import { hasRegions } from "../joint/regions.js";
import { printSet, termsOf } from "../joint/sets.js";
import { stepOf } from "../joint/steps.js";
import { runTo } from "../reachability/runs.js";
import type { Analysis } from "./analysis.js";
import { disputedRegions } from "./nested-regions.js";
import { bypassesIn, type Bypass, type EventFault } from "./region-borders.js";

type Of<Kind> = Extract<Bypass, { kind: Kind }>;
type Words = Pick<Diagnostic, "message" | "help" | "repairs">;

export function* bypassedKeeper(analysis: Analysis): Iterable<Diagnostic> {
  if (!hasRegions(analysis.joint.protocols)) return;
  const disputed = disputedRegions(analysis);
  const reported = new Set<Span>();
  for (const bypass of bypassesIn(analysis)) {
    const { border, call } = bypass;
    const cause = causeOf(bypass);
    const span = call?.invoke.span ?? cause;
    if (disputed.has(border.region) || reported.has(span)) continue;
    reported.add(span);
    yield {
      code: "bypassed-keeper",
      span,
      related: [
        { span: border.region.keeper.span, message: `the keeper of \`${border.region.state.name}\`` },
        ...(call ? [{ span: cause, message: "the call can end with this" }] : []),
      ],
      runs: [runOf(bypass, analysis)],
      ...(bypass.kind === "first" ? wordFirst(bypass) : "node" in bypass ? wordHub(bypass) : wordEvent(bypass)),
    };
  }
}

function transitionOf(bypass: Bypass): Transition | undefined {
  return "transition" in bypass ? bypass.transition : undefined;
}

function causeOf(bypass: Bypass): Span {
  return "node" in bypass ? (transitionOf(bypass)?.event ?? bypass.node).span : bypass.transition.event.span;
}

function runOf(bypass: Bypass, analysis: Analysis): Run {
  const { border, call, kind } = bypass;
  const node = "node" in bypass ? bypass.node : bypass.transition.from;
  const verb = kind === "first" ? "comes first in" : border.entered ? "enters" : "leaves";
  const last = { ...stepOf(node, transitionOf(bypass), 0), note: `this ${verb} ${border.region.state.name}` };
  if (!call) return runTo(analysis, node, last);
  const { title, steps } = runTo(analysis, call, stepOf(call, undefined, 0));
  const depth = (steps.at(-1)?.depth ?? 0) + 1;
  const gap = node === call.callee.entry.to ? [] : [{ text: "… the steps of the call", span: call.invoke.span, depth }];
  return { title, steps: [...steps, ...gap, { ...last, depth }] };
}

/** Such as "enters `Packing`, whose keeper is `Shop`". */
function crosses({ border: { region, entered } }: Bypass): string {
  return `${entered ? "enters" : "leaves"} \`${region.state.name}\`, whose keeper is \`${region.keeper.text}\``;
}

function wordEvent(bypass: Of<EventFault>): Words {
  const { kind, border, call, transition } = bypass;
  const keeper = bypass.keeper ?? border.region.keeper.text;
  const { from, event } = transition;
  const subject = call ? `\`${printInvoke(call.invoke)}\` can end with \`${printEvent(event)}\`, which` : "This event";
  const fault = {
    absent: "but the keeper may have no part in it",
    shared: "but it is neither sent by the keeper nor to the keeper alone",
    stream: "but it has a `stream` message, which later events need not wait for",
  }[kind];
  const help = call
    ? `Lead the call to a state ${border.entered ? "outside" : "inside"} \`${border.region.state.name}\`, and go on from there with an event that \`${keeper}\` sends or alone receives${kind === "stream" ? ", and that is not streamed" : ""}.`
    : kind === "stream"
      ? `Use a message without \`stream\` here${from.interrupts ? "" : `, or add \`then ${keeper} decides …\``}.`
      : from.interrupts
        ? `Send the interrupt to \`${keeper}\` alone, and let it tell the others: \`${event.sender.text} … to ${keeper} then ${keeper} … to …\`.`
        : `End the transition with an event that \`${keeper}\` sends or alone receives, such as \`then ${keeper} … to …\` or \`then … to ${keeper}\`.`;
  return { message: `${subject} ${crosses(bypass)}, ${fault}.`, help, repairs: call ? [] : repairsOf(bypass, keeper) };
}

function repairsOf({ kind, transition: { event, from } }: Of<EventFault>, keeper: string): Repair[] {
  if (kind === "stream" && !from.interrupts) {
    const text = `then ${keeper} decides next`;
    const help = `Use a message without \`stream\` here, or add \`${text}\`.`;
    return [{ title: `Add \`${text}\``, help, edits: [insertAfter(event.span, ` ${text}`)] }];
  }
  // Only a keeper that gets the payload already may be asked to pass it on.
  const [act, other] = event.acts;
  const terms = act?.kind === "send" && !other ? termsOf(act.to).map(printSet) : [];
  const rest = terms.filter((term) => term !== keeper);
  if (act?.kind !== "send" || rest.length === 0 || rest.length === terms.length) return [];
  const text = `${keeper} then ${keeper} ${act.message.name} to ${rest.length > 1 ? `{${rest.join(", ")}}` : rest.join()}`;
  const title = `Let \`${keeper}\` pass \`${act.message.name}\` on`;
  return [{ title, help: `${title}: write \`to ${text}\`.`, edits: [{ span: act.to.span, text }] }];
}

function wordHub(bypass: Of<"join" | "split">): Words {
  const { kind, border, call, node } = bypass;
  const parts = `${node.kind === "each" ? "dialogues" : "calls"} of \`${node.state?.name}\``;
  const subject = `${kind === "join" ? "end" : "start"} of the ${parts}`;
  const keeper = border.region.keeper.text;
  return {
    message: `${call ? `\`${printInvoke(call.invoke)}\` can finish with the ${subject}, which` : `The ${subject}`} ${crosses(bypass)}, but only their hub \`${node.hub}\` knows of it.`,
    help:
      kind === "join"
        ? `Make the keeper their hub. Or lead them to a state ${border.entered ? "outside" : "inside"} \`${border.region.state.name}\`, and go on from there with a message from the hub to \`${keeper}\` alone.`
        : `Make the hub the keeper. Or begin the protocol that is called outside \`${border.region.state.name}\`, and enter it with a message to or from \`${keeper}\`.`,
  };
}

function wordFirst({ border: { region }, node, transition }: Of<"first">): Words {
  const actor = transition?.event.sender.text ?? ("hub" in node ? node.hub : "");
  const [state, keeper] = [region.state.name, region.keeper.text];
  return {
    message: `\`${state}\` can be entered with no event, so its keeper \`${keeper}\` must be the first to act in it, but \`${actor}\` can be.`,
    help: `Let \`${keeper}\` send first. Or put a state before \`${state}\`, and enter it with a message to \`${keeper}\` alone.`,
  };
}
