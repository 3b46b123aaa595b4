// The stage between the joint chart and the checks: gives notices to the protocols that ask, and to what they call.
import { copyProtocols } from "../joint/copy.js";
import { hasNotices, withCallers } from "../joint/graph.js";
import type { Joint, Protocol } from "../joint/model.js";
import { withCallees } from "../joint/properties.js";
import { SearchBudget } from "./budget.js";
import { asks, coverOf } from "./cover.js";
import { withoutNamesakes } from "./namesakes.js";
import { findNotices } from "./search.js";

export interface Completion {
  readonly joint: Joint;
  /** What the searches took. */
  readonly work: number;
}

/** Throws `Postponed` if the searches together take more work than `patience`. */
export function complete(joint: Joint, patience = Infinity): Completion {
  if (!joint.protocols.some(asks)) return { joint, work: 0 };
  const { uncovered, roots } = coverOf(joint.protocols);
  const written = new Map(joint.protocols.map((protocol) => [protocol.declaration, protocol]));
  const writtenOf = (protocol: Protocol): Protocol => written.get(protocol.declaration) ?? protocol;

  let work = 0;
  const completions = roots.map((root) => {
    const budget = new SearchBudget(root, patience - work);
    const protocols = withCallees([findNotices(withCalledOnly(root), budget)]);
    work += budget.spent;
    return { root, protocols };
  });
  const replaced = new Set(completions.flatMap(({ root, protocols }) => (hasNotices(protocols) ? root : [])));

  /** By written protocol, what it is on its own. */
  const ownVersions = new Map(roots.map((root) => [root, root]));
  const coveredBy = new Map<Protocol, Protocol>();
  for (const { root, protocols } of completions) {
    // A callee that is left as it was written is shared with its other callers.
    const changed = withCallers(protocols, (protocol) => hasNotices([protocol]) || replaced.has(writtenOf(protocol)));
    for (const variant of copyProtocols(changed, { callee: writtenOf }).values())
      if (variant.declaration === root.declaration) ownVersions.set(root, variant);
      else coveredBy.set(variant, root);
  }

  const callee = (protocol: Protocol): Protocol => ownVersions.get(protocol) ?? protocol;
  const leadToNotices = withCallers(joint.protocols, (protocol) => replaced.has(protocol));
  const relinked = copyProtocols(
    uncovered.filter((protocol) => leadToNotices.has(protocol)),
    { callee },
  );
  for (const protocol of uncovered) {
    const caller = relinked.get(protocol);
    ownVersions.set(protocol, caller ? withoutNamesakes(caller, coveredBy) : protocol);
  }

  const versions = new Map(joint.protocols.map((protocol) => [protocol, new Array<Protocol>()]));
  for (const version of withCallees([...ownVersions.values()])) versions.get(writtenOf(version))?.push(version);
  const own = joint.own.flatMap((protocol) => versions.get(protocol)?.slice(0, 1) ?? []);
  return { joint: { source: joint.source, own, protocols: [...versions.values()].flat() }, work };
}

/** A copy in which the callees cannot be started, since what they need on their own is no concern of this protocol. */
function withCalledOnly(root: Protocol): Protocol {
  const callees = withCallees([root]).slice(1);
  if (!callees.some(({ startable }) => startable)) return root;
  const copies = copyProtocols([root, ...callees]);
  for (const [protocol, copy] of copies) copy.startable &&= protocol === root;
  return copies.get(root) ?? root;
}
