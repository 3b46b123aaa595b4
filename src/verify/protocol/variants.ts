// Which protocols of a file have their properties judged. Notices can make a property false in one variant alone.
import { hasNotices } from "../../joint/graph.js";
import { parseOnce } from "../../joint/imports.js";
import type { Joint, Protocol } from "../../joint/model.js";
import { withCallees } from "../../joint/properties.js";
import type * as tree from "../../syntax/tree.js";

export type Variants = [Protocol, ...Protocol[]];

/** Whether it, or anything that it calls, sends a notice. */
export function leadsToNotices(protocol: Protocol): boolean {
  return hasNotices(withCallees([protocol]));
}

/** Whether its own file may have judged it only with notices. */
function mayHaveNoticesAtHome({ span }: tree.Protocol): boolean {
  return parseOnce(span.source).file.protocols.some(({ notices }) => notices);
}

/**
 * By declaration, for those with properties: every variant of the file's own protocols, and those of imported ones
 * where notices may make them differ from what was judged in their own file.
 */
export function judgedVariants({ own, protocols }: Joint): ReadonlyMap<tree.Protocol, Variants> {
  const declared = new Set(own.map(({ declaration }) => declaration));
  const judged = new Map<tree.Protocol, Variants>();
  for (const protocol of new Set([...own, ...protocols])) {
    const { declaration } = protocol;
    if (declaration.properties.length === 0) continue;
    if (!declared.has(declaration) && !leadsToNotices(protocol) && !mayHaveNoticesAtHome(declaration)) continue;
    const variants = judged.get(declaration);
    if (variants) variants.push(protocol);
    else judged.set(declaration, [protocol]);
  }
  return judged;
}
