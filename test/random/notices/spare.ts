// The ways to tell less, each of which must give a finding.
import { check } from "../../../src/checks/check.js";
import { isError } from "../../../src/diagnostics/diagnostic.js";
import { copyProtocols } from "../../../src/joint/copy.js";
import { transitionsOf } from "../../../src/joint/graph.js";
import type { Joint, Notice, Transition } from "../../../src/joint/model.js";
import { describeNode, eventKey, printEvent } from "../../../src/joint/print.js";

export interface Saving {
  readonly kind: "removal" | "merger";
  readonly text: string;
  readonly notices: (transition: Transition) => readonly Notice[];
}

export function savingsOf({ protocols }: Joint): Saving[] {
  const savings = new Map<string, Saving>();
  for (const [index, protocol] of protocols.entries()) {
    const transitions = transitionsOf([protocol]);
    const remove = (to: string, from: readonly Transition[], text: string) =>
      savings.set(`${index} ${to} ${from.map((one) => transitions.indexOf(one)).join()}`, {
        kind: "removal",
        text: `the notice to ${to} ${text} in ${protocol.name} is spare`,
        notices: (one) => one.notices.filter((notice) => notice.to !== to || !from.includes(one)),
      });
    const labels = new Map<string, Set<number>>();
    for (const { from, event, notices } of transitions)
      for (const { to, label } of notices) {
        const copies = transitions.filter(
          (one) => one.event === event && one.notices.some((notice) => notice.to === to),
        );
        remove(to, copies, `with every \`${printEvent(event)}\``);
        // Transitions that differ only in their trigger are one event.
        const twins = from.transitions.filter((one) => eventKey(one.event) === eventKey(event));
        remove(to, twins, `with \`${printEvent(event)}\` in ${describeNode(from)}`);
        labels.set(to, (labels.get(to) ?? new Set<number>()).add(label));
      }
    for (const [to, used] of labels)
      for (const [kept, gone] of [...used].flatMap((a) => [...used].flatMap((b) => (a < b ? [[a, b] as const] : []))))
        savings.set(`${index} ${to} ${kept}=${gone}`, {
          kind: "merger",
          text: `labels ${kept} and ${gone} of ${to} in ${protocol.name} could be one`,
          notices: ({ from, notices }) =>
            notices.map((one) =>
              from.protocol === protocol && one.to === to && one.label === gone ? { ...one, label: kept } : one,
            ),
        });
  }
  return [...savings.values()];
}

export function checkerRefuses(joint: Joint, { notices }: Saving): boolean {
  const copies = copyProtocols(joint.protocols, { notices });
  const changed = { ...joint, own: joint.own.map((one) => copies.get(one)!), protocols: [...copies.values()] };
  return check(changed).diagnostics.some(isError);
}
