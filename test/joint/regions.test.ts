import { expect, test } from "vitest";
import { copyProtocols } from "../../src/joint/copy.js";
import { transitionsOf } from "../../src/joint/graph.js";
import type { Protocol, Region } from "../../src/joint/model.js";
import { printTransition } from "../../src/joint/print.js";
import { crossing } from "../../src/joint/regions.js";
import { reachability } from "../../src/reachability/reachability.js";
import { Seats } from "../../src/reachability/seats.js";
import { jointOf, protocol } from "./support.js";

const lowered = (body: string) => jointOf(protocol(body)).own[0]!;
const names = (sign: string, regions: readonly Region[]) =>
  regions.map(({ state }) => ` ${sign}${state.name}`).join("");

/** Each event with the regions that it leaves and enters, and the timers that it starts. */
const crossings = (one: Protocol) =>
  transitionsOf([one]).map((transition) => {
    const { leaves, enters } = crossing(transition.from, transition);
    const timers = transition.starts.map(({ milliseconds }) => ` ${milliseconds}ms`).join("");
    return printTransition(transition) + names("-", leaves) + names("+", enters) + timers;
  });

test("what leaves a region, and what enters one afresh", () => {
  const chart = lowered(`
    initial state Outer {
      interrupt A decides quit then A decides gone -> Done
      initial state Inner {
        interrupt after 1ms: A decides again -> Leaf
        interrupt A decides first then A decides back -> Leaf
        interrupt A decides anew -> Outer
        after 2ms: B decides inside -> Leaf
        initial state Leaf { A decides self -> Inner; A decides one then A decides out -> Done }
      }
    }
    final Done`);
  expect(crossings(chart).sort()).toEqual([
    "A decides back +Inner 2ms",
    "A decides gone",
    "A decides one",
    "A decides out -Inner -Outer",
    "A decides self -Inner +Inner 2ms",
    "after 2ms: B decides inside",
    "interrupt A decides anew -Inner -Outer +Outer +Inner 2ms",
    "interrupt A decides first -Inner",
    "interrupt A decides quit -Outer",
    "interrupt after 1ms: A decides again -Inner +Inner 2ms",
  ]);
  const copy = copyProtocols([chart]).get(chart)!;
  expect(crossings(copy)).toEqual(crossings(chart));
  expect([...copy.interrupts.values()].every((node) => copy.nodes[node.index] === node)).toBe(true);
});

test("a parent's chain leaves whichever region it began in", () => {
  const chart = lowered(`
    initial state Parent {
      A decides one then A decides out -> Done
      initial state R { interrupt A decides r -> S }
      state S { interrupt A decides s -> R }
    }
    final Done`);
  expect(crossings(chart)).toEqual(expect.arrayContaining(["A decides out -R", "A decides out -S"]));
});

test("regions' numbers depend on no order, duration or name of a state", () => {
  const numbers = (x: string, y: string, order: (parts: string[]) => string[], delays: number[]) => {
    const start = order([`after ${delays[0]}s: A a to B -> ${x}`, `after ${delays[1]}s: B b to A -> ${y}`]);
    const states = order([`state ${x} { interrupt A a to C -> Done }`, `state ${y} { interrupt B b to C -> Done }`]);
    const { interrupts } = lowered(`initial state S { ${start.join("; ")} } ${states.join(" ")} final Done`);
    return Object.fromEntries(Array.from(interrupts.keys(), ({ keeper, number }) => [keeper.text, number]));
  };
  expect(numbers("X", "Y", (parts) => parts, [1, 2])).toEqual({ A: 1, B: 2 });
  expect(numbers("Y", "X", (parts) => parts.toReversed(), [2, 1])).toEqual({ A: 1, B: 2 });
});

test("at its interrupts, an agent has lost the names that a region binds, and kept the others", () => {
  const joint = jointOf(
    protocol(`
      initial state S { A a to one before in G -> R }
      state R { interrupt when failed(before): A b to B -> Done; A b to one inside in G then inside c to A -> Done }
      final Done`),
  );
  const seats = new Seats(joint, reachability(joint), new Set(), () => ["inside"]);
  const [node] = joint.own[0]!.interrupts.values();
  expect(
    seats
      .at(node!)
      .flatMap(({ key, role }) => (role === "G" ? key : []))
      .sort(),
  ).toEqual(["G", "G before"]);
});
