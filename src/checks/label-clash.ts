// A label travels as a 32-bit code, so two that an agent must tell apart cannot share one.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { labelCode, VERSION_CODE } from "../machine/label.js";
import type { Analysis } from "./analysis.js";

export function labelClashes({ modules }: Analysis): Diagnostic[] {
  const labels = new Set<string>();
  const byCode = new Map<number, string>([[VERSION_CODE, "the name of a version"]]);
  for (const { positions } of modules) {
    for (const { steps } of positions) {
      for (const { label, mark, transition, from } of steps) {
        if (label === undefined || labels.has(label)) continue;
        labels.add(label);
        const code = labelCode(label);
        const other = byCode.get(code);
        byCode.set(code, label);
        if (other === undefined) continue;
        const message = `By a rare chance, \`${label}\` and \`${other}\` would look the same on the wire.`;
        const help =
          mark === undefined ? "Rename either message." : "Rename a message or a protocol that either one names.";
        return [{ code: "limit", span: (transition?.event ?? from.node).span, message, help }];
      }
    }
  }
  return [];
}
