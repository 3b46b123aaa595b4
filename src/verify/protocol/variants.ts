// Which protocols of a file have their properties judged. Notices can make a property false in one variant alone.
import { transitionsOf } from "../../joint/graph.js";
import type { Joint, Protocol } from "../../joint/model.js";
import { withCallees } from "../../joint/properties.js";
import type * as tree from "../../syntax/tree.js";

export type Variants = [Protocol, ...Protocol[]];

/** Whether it, or anything that it calls, sends a notice. */
export function hasNotices(protocol: Protocol): boolean {
  return transitionsOf(withCallees([protocol])).some(({ notices }) => notices.length > 0);
}

/**
 * By declaration, for those with properties: every variant of the file's own protocols, and those of imported ones
 * that have notices. Without any, an imported protocol is as it was judged in its own file.
 */
export function judgedVariants({ own, protocols }: Joint): ReadonlyMap<tree.Protocol, Variants> {
  const declared = new Set(own.map(({ declaration }) => declaration));
  const judged = new Map<tree.Protocol, Variants>();
  for (const protocol of new Set([...own, ...protocols])) {
    const { declaration } = protocol;
    if (declaration.properties.length === 0 || !(declared.has(declaration) || hasNotices(protocol))) continue;
    const variants = judged.get(declaration);
    if (variants) variants.push(protocol);
    else judged.set(declaration, [protocol]);
  }
  return judged;
}
