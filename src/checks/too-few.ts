// A group that can be too small for a role, or for a pick that its transition is already committed to, as an
// interrupt always is.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Repair } from "../diagnostics/repair.js";
import { between } from "../diagnostics/source.js";
import type { CallNode, Protocol, Role, Transition } from "../joint/model.js";
import { printCount } from "../joint/print.js";
import { printSet } from "../joint/sets.js";
import { runTo } from "../reachability/runs.js";
import { hasAtLeast, leastSize, shortageOf, type Shortage } from "../reachability/sizes.js";
import type { Analysis } from "./analysis.js";

export function* tooFew(analysis: Analysis): Iterable<Diagnostic> {
  for (const node of analysis.reachability.reached) {
    if (node.kind === "call") yield* smallArguments(node, analysis);
    if (node.kind !== "choice" || node.named || node.owner) continue;
    for (const transition of node.transitions) yield* smallPick(transition, analysis);
  }
}

function* smallArguments(node: CallNode, analysis: Analysis): Iterable<Diagnostic> {
  for (const [index, argument] of node.invoke.arguments.entries()) {
    const role = node.callee.roles[index];
    if (!role?.size || hasAtLeast(node, argument, role.size)) continue;
    const least = leastSize(node, argument);
    const help = `Come here only \`when count(${printSet(argument)}) >= ${role.size}\`.`;
    const supply = least === 0 ? "be empty" : `have only ${least}`;
    yield {
      code: "too-few",
      span: argument.span,
      message: `The role \`${role.name}\` of \`${node.callee.name}\` needs ${printCount(role.size, "member")}, but \`${printSet(argument)}\` may ${supply}.`,
      related: [{ span: role.declaration.span, message: "the role is declared here" }],
      runs: [runTo(analysis, node)],
      help,
      repairs: [...raised(node.protocol, role.size - least, help), resized(role, least, help)],
    };
  }
}

function* smallPick(transition: Transition, analysis: Analysis): Iterable<Diagnostic> {
  const shortage = shortageOf(transition);
  if (!shortage) return;
  const { binder, needed, least } = shortage;
  const { from } = transition;
  const set = printSet(binder.from);
  const rule = from.interrupts
    ? "An interrupt must be possible throughout its region"
    : "Only its first event decides whether a transition is enabled";
  const help = `${rule}, and a sender cannot pick itself. Test \`count(${set})\` in a \`when\` ${from.interrupts ? "before the region" : "first"}.`;
  yield {
    code: "too-few",
    span: binder.from.span,
    message: `${demand(transition, shortage)} from \`${set}\`, which may have ${least === 0 ? "none" : `only ${least}`} to offer.`,
    runs: [runTo(analysis, from)],
    help,
    repairs: raised(from.protocol, needed - least, help),
  };
}

function demand({ from, event: { sender } }: Transition, { binder, needed }: Shortage): string {
  if (binder.word === sender) return "After `then`, this event needs a sender";
  return `${from.interrupts ? "To interrupt" : "After `then`"}, \`${sender.text}\` must pick ${printCount(needed, "member")}`;
}

/** Which group's size is the one that counts shows only by trying. */
function raised({ roles }: Protocol, lack: number, help: string): Repair[] {
  return roles.flatMap((role) => (role.size === undefined ? [] : resized(role, role.size + lack, help)));
}

function resized({ name, declaration }: Role, size: number, help: string): Repair {
  const text = `${name}[${size}..]`;
  const edit = { span: between(declaration.name.span, declaration.span), text };
  return { title: `Declare \`${text}\``, help: `${help} Or declare \`${text}\`.`, edits: [edit] };
}
