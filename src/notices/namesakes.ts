// Labels and handlers go by a protocol's name, so two variants that can meet in one conversation cannot share it.
import { copyProtocols } from "../joint/copy.js";
import { withCallers } from "../joint/graph.js";
import type { Protocol } from "../joint/model.js";
import { withCallees } from "../joint/properties.js";
import { walkOrder } from "./order.js";

/**
 * Names such a variant after the protocol that covers it. That is done in a copy, since the runs of other protocols
 * share the variant and must not change.
 */
export function withoutNamesakes(root: Protocol, coveredBy: ReadonlyMap<Protocol, Protocol>): Protocol {
  const protocols = withCallees([root]);
  const counts = new Map<object, number>();
  for (const { declaration } of protocols) counts.set(declaration, (counts.get(declaration) ?? 0) + 1);
  const needsName = (protocol: Protocol): boolean => coveredBy.has(protocol) && counts.get(protocol.declaration) !== 1;
  if (!protocols.some(needsName)) return root;

  const copies = copyProtocols(withCallers(protocols, needsName));
  const taken = new Set<string>();
  for (const variant of new Set(Array.from(walkOrder(root).keys(), ({ protocol }) => protocol))) {
    const copy = copies.get(variant);
    if (!copy || !needsName(variant)) continue;
    // Protocols from different files can share a name, and so can those that cover them.
    const base = `${variant.name}$${coveredBy.get(variant)?.name}`;
    copy.name = base;
    for (let count = 2; taken.has(copy.name); count++) copy.name = `${base}_${count}`;
    taken.add(copy.name);
  }
  return copies.get(root) ?? root;
}
