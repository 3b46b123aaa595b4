// A random specification that passes, and an edit of it that passes too.
import { analyse, type Compilation } from "../../../src/compiler/analyse.js";
import { noticesSpec } from "../../random/notices/specs.js";
import { modes } from "../../random/specs.js";
import { randomSpec } from "../../reference/random-spec.js";
import { Dice } from "../../reference/random/dice.js";
import { withRandomPayloads } from "../../reference/random/types.js";
import { mixableEdits, sameEdits } from "./harmless.js";
import { after, atOne, before, Parts, textOf, type Edit } from "./parts.js";
import { regionEdits } from "./regions.js";
import { riskyEdits } from "./risky.js";

export interface RandomEdit {
  readonly versions: readonly [Compilation, Compilation];
  readonly kinds: readonly string[];
  /** The worst verdict that these kinds may get. */
  readonly atWorst: "same" | "mixable" | "breaking";
}

const features = Object.values(modes);

const timed = (parts: Parts) => parts.ordinary().filter(({ trigger }) => trigger?.kind === "after");

/** A second timer in one state, so that their durations could decide an order. */
const rivalTimer = atOne(
  (parts) => parts.states().filter(({ body }) => body.kind === "choice" && body.transitions.length > 1),
  (state, parts, dice) => {
    const own = state.body.kind === "choice" ? state.body.transitions.filter(({ trigger }) => !trigger) : [];
    const bySender = new Map(own.map((one) => [one.events[0]!.sender.text, one]));
    return parts.replaced(
      ...[...bySender.values()].map((one) => [before(one), `after ${dice.between(1, 9)}s: `] as const),
    );
  },
);

/** A timer that is followed by one with the same duration and event, since an agent takes those for one timer. */
const equalTimer = atOne(timed, (transition, parts) => {
  const name = parts.fresh("Again");
  const { states } = parts.file.protocols.findLast(({ span }) => span.start < transition.span.start)!;
  return parts.replaced(
    [transition.target.span, name],
    [after(states.at(-1)!), `\nstate ${name} { ${textOf(transition)} }`],
  );
});

/** Two such timers, of which a recipient cannot tell which runs. Making them unequal takes a notice. */
const hiddenTimers = atOne(
  (parts) => parts.ordinary().filter(({ trigger, events }) => !trigger && events.length === 1),
  (transition, parts) => {
    const event = textOf(transition.events[0]!);
    const [, recipient] = / to \{?([A-D])\b/.exec(event) ?? [];
    const { states, notices } = parts.file.protocols.findLast(({ span }) => span.start < transition.span.start)!;
    if (!recipient || !notices) return undefined;
    const names = [parts.fresh("Left"), parts.fresh("Right")];
    const waits = names.map(
      (name) => `\nstate ${name} { after 5s: ${recipient} decides on -> ${transition.target.text} }`,
    );
    const ways = `${event} -> ${names[0]}; ${event} and decides otherWay -> ${names[1]}`;
    return parts.replaced([transition.span, ways], [after(states.at(-1)!), waits.join("")]);
  },
);

function passingSpec(dice: Dice, withRegions: boolean): Compilation {
  // The mode is settled first, or those that pass most often would crowd out the others.
  const mode = withRegions ? features.indexOf(modes.regions) : dice.between(0, features.length + 2);
  const needsTimers = dice.chance(0.3);
  const moreTimers = needsTimers
    ? dice.some([riskyEdits["a timer added"]!, rivalTimer, equalTimer, hiddenTimers], 0.3)
    : [];
  for (;;) {
    const seed = dice.between(0, 1_000_000);
    let text = mode < features.length ? randomSpec(seed, features[mode]) : noticesSpec(seed);
    for (const add of moreTimers) text = add(new Parts(text), dice) ?? text;
    if (needsTimers && text.split(/\b(?:after|within) /).length <= 2) continue;
    const compilation = analyse({ path: "old.psc", text: withRandomPayloads(text, seed) });
    if (compilation.ok) return compilation;
  }
}

/** The same for the same seed. Every fourth has regions. */
export function randomEdit(seed: number): RandomEdit {
  const withRegions = seed % 4 === 3;
  const dice = new Dice(seed);
  const some = (edits: Record<string, Edit>, count: number) =>
    Array.from({ length: count }, () => dice.one(Object.entries(edits)));
  const plan = dice.one([
    () => some(sameEdits, dice.between(1, 3)),
    () => some(mixableEdits, 1),
    () => some(mixableEdits, 1),
    () => some(mixableEdits, dice.between(2, 6)),
    () => dice.shuffled([...some(sameEdits, 1), ...some(mixableEdits, dice.between(2, 6))]),
    () => some(riskyEdits, 1),
    () => some(withRegions ? regionEdits : riskyEdits, 1),
    () => dice.shuffled([...some(riskyEdits, dice.between(1, 2)), ...some(mixableEdits, 2)]),
  ]);
  for (;;) {
    const edits = plan();
    for (let tries = 0; tries < 4; tries++) {
      const old = passingSpec(dice, withRegions);
      const kinds: string[] = [];
      let { text } = old.source;
      for (const [kind, edit] of edits) {
        const next = edit(new Parts(text), dice) ?? text;
        if (next !== text) kinds.push(kind);
        text = next;
      }
      const edited = kinds.length > 0 ? analyse({ path: "new.psc", text }) : undefined;
      if (!edited?.ok) continue;
      const has = (all: Record<string, Edit>) => kinds.some((kind) => kind in all);
      return {
        versions: [old, edited],
        kinds,
        atWorst: has(riskyEdits) ? "breaking" : has(mixableEdits) ? "mixable" : "same",
      };
    }
  }
}
