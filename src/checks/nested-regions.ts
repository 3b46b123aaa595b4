// A region that lies inside another, or inside or around an `each … within`, with another agent in charge; or inside itself.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Span } from "../diagnostics/source.js";
import { hasDeadline, holdsInterrupts, withCallers } from "../joint/graph.js";
import type { CallNode, Node, Protocol, Region } from "../joint/model.js";
import { printInvoke } from "../joint/print.js";
import { hasRegions } from "../joint/regions.js";
import { runTo } from "../reachability/runs.js";
import { inCallee, isCalled, named, type AgentSeats } from "./agent-seats.js";
import type { Analysis } from "./analysis.js";

/** A region or an `each … within`, and the one agent that can end it early. */
interface Enclosure {
  readonly region: Region | undefined;
  readonly state: string;
  readonly agent: string;
  readonly span: Span;
}

interface Clash {
  readonly outer: Enclosure;
  readonly inner: Enclosure;
  /** Of the outer one's protocol: the inner one itself, or the call that leads to it. */
  readonly node: Node;
}

export function* nestedRegions(analysis: Analysis): Iterable<Diagnostic> {
  if (!hasRegions(analysis.joint.protocols)) return;
  for (const clash of clashesIn(analysis)) yield wordClash(clash, analysis);
  for (const protocol of analysis.joint.protocols)
    for (const call of recursionsInRegions(protocol, analysis)) yield wordRecursion(call, analysis);
}

/** The regions of those findings. Nothing else is said of their keepers, since one of them will have to change. */
export function disputedRegions(analysis: Analysis): Set<Region> {
  return new Set(clashesIn(analysis).flatMap(({ outer, inner }) => [outer.region ?? [], inner.region ?? []].flat()));
}

function regionEnclosure(region: Region): Enclosure {
  return { region, state: region.state.name, agent: region.keeper.text, span: region.keeper.span };
}

/** The region whose interrupts the node holds, or the `each … within` that it is. */
function enclosureAt(node: Node | undefined): Enclosure | undefined {
  if (node && holdsInterrupts(node)) return regionEnclosure(node.region);
  if (node?.kind !== "each" || !hasDeadline(node)) return undefined;
  return { region: undefined, state: node.state?.name ?? "", agent: node.hub, span: node.declaration.hub.span };
}

function clashesIn({ joint, reachability: { reached }, seats }: Analysis): Clash[] {
  const relevant = withCallers(joint.protocols, ({ nodes }) => nodes.some((node) => enclosureAt(node) !== undefined));
  const clashes = new Map<Span, Clash>();
  // What has been found in a callee for one caller need not be found again for another.
  const searched = new Map(joint.protocols.map((protocol) => [protocol, new Set<string>()]));
  const search = (outer: Enclosure, node: Node): void => {
    const work: (readonly [Node, AgentSeats])[] = [[node, named(outer.agent)]];
    for (const [at, agent] of work) {
      const inner = enclosureAt(at);
      if (
        inner &&
        (inner.region ?? outer.region) &&
        !clashes.has(inner.span) &&
        !isCalled(agent, inner.agent, at, seats)
      )
        clashes.set(inner.span, { outer, inner, node });
      if (at.kind !== "call" || !relevant.has(at.callee)) continue;
      const passed = inCallee(agent, at, seats);
      const key = `${outer.region !== undefined} ${passed.key}`;
      if (searched.get(at.callee)?.has(key)) continue;
      searched.get(at.callee)?.add(key);
      for (const next of at.callee.nodes) if (reached.has(next)) work.push([next, passed]);
    }
  };
  for (const node of joint.protocols.flatMap(({ nodes }) => nodes.filter((one) => reached.has(one)))) {
    const region = holdsInterrupts(node) ? node.region.parent : node.region;
    if (region) search(regionEnclosure(region), node);
    const deadline = node.kind === "call" && enclosureAt(node.owner);
    if (deadline) search(deadline, node);
  }
  return [...clashes.values()];
}

function wordClash({ outer, inner, node }: Clash, analysis: Analysis): Diagnostic {
  const describe = ({ region, state }: Enclosure): string =>
    `the ${region ? "region" : "`each … within` of"} \`${state}\``;
  const title = ({ region }: Enclosure): string => (region ? "keeper" : "hub");
  const through = node.kind === "call" ? node.invoke : undefined;
  const other = outer.region ? outer : inner;
  return {
    code: "invalid",
    span: through?.span ?? inner.span,
    message: `Inside ${describe(outer)}, whose ${title(outer)} is \`${outer.agent}\`, ${through ? `\`${printInvoke(through)}\` leads to` : "lies"} ${describe(inner)}, whose ${title(inner)} \`${inner.agent}\` can be another agent.`,
    related: [
      { span: outer.span, message: `the outer ${title(outer)}` },
      ...(through ? [{ span: inner.span, message: `the inner ${title(inner)}` }] : []),
    ],
    runs: [runTo(analysis, node)],
    help: `One agent must be able to end both. Make the same agent ${outer.region && inner.region ? "the keeper of each, with `with`" : `the hub and the keeper of \`${other.state}\``}${through ? ", and pass it to the call in that role" : ""}. Or run one after the other.`,
  };
}

/** The reached calls in the protocol's regions that can come to call it again. */
function recursionsInRegions(protocol: Protocol, { joint, reachability: { reached } }: Analysis): CallNode[] {
  const callsOf = ({ nodes }: Protocol): CallNode[] =>
    nodes.flatMap((node) => (node.kind === "call" && reached.has(node) ? [node] : []));
  const inside = callsOf(protocol).filter(({ region }) => region);
  if (inside.length === 0) return [];
  const callers = new Map(joint.protocols.map((callee) => [callee, new Array<Protocol>()]));
  for (const call of joint.protocols.flatMap(callsOf)) callers.get(call.callee)?.push(call.protocol);
  const leading = new Set(joint.protocols.filter(({ declaration }) => declaration === protocol.declaration));
  for (const callee of leading) for (const caller of callers.get(callee) ?? []) leading.add(caller);
  return inside.filter(({ callee }) => leading.has(callee));
}

function wordRecursion(call: CallNode, analysis: Analysis): Diagnostic {
  const { protocol, callee, invoke, region } = call;
  const how = callee.declaration === protocol.declaration ? "calls" : `calls \`${callee.name}\`, which can call`;
  return {
    code: "invalid",
    span: invoke.span,
    message: `The region \`${region?.state.name}\` ${how} \`${protocol.name}\` again, so it could be open inside itself.`,
    related: region ? [{ span: region.state.declaration.name.span, message: "the region" }] : [],
    runs: [runTo(analysis, call)],
    help: `Make the call in a state outside the region. To interrupt the whole recursion, move the region to a protocol that calls \`${protocol.name}\`.`,
  };
}
