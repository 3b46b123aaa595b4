// Specifications with regions. A quarter have neither calls nor groups, so that the checker must judge them exactly.
import type { Dice } from "../dice.js";
import { Messages } from "./ways.js";
import { Writer } from "./writer.js";

/** `forgetfulness` is how likely an event is to leave out one who must be told, as notices allow. */
export function regionsSpec(dice: Dice, forgetfulness: number, handovers: boolean): string {
  const [calls, groups] = dice.one([
    [false, false],
    [false, false],
    [true, false],
    [true, false],
    [false, true],
    [true, true],
    [true, true],
    [true, true],
  ] as const);
  for (;;) {
    const document = {
      dice,
      calls,
      groups,
      forgetfulness,
      handovers,
      messages: new Messages(dice),
      callees: [] as Writer[],
    };
    const singles = ["K", "A", "B", "C"].slice(0, groups ? dice.one([2, 2, 3, 3]) : dice.one([2, 3, 3, 4, 4]));
    const opens = dice.chance(0.2);
    const root = new Writer(document, {
      name: "P",
      singles,
      groups: groups && dice.chance(0.85) ? [{ set: "G", role: "G", least: dice.one([0, 1, 1, 1, 2]) }] : [],
      late: groups && dice.chance(0.25) ? ["L"] : [],
      first: opens ? { needs: ["K"], keeper: "K" } : { needs: [dice.one(singles)], keeper: undefined },
      last: undefined,
      keeper: undefined,
      vital: [],
    }).write(dice.between(opens ? 1 : 2, 3));
    const text = [root, ...document.callees].map((writer) => writer.text).join("\n\n");
    if (text.includes("interrupt ")) return `${document.messages.declared(text)}\n\n${text}\n`;
  }
}
