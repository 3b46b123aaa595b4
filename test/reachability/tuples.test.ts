import fc from "fast-check";
import { expect, test } from "vitest";
import { reachability } from "../../src/reachability/reachability.js";
import { jointOf } from "../joint/support.js";

function selection(width: number, patterns: string[][]) {
  const members = Array.from({ length: width }, (_, index) => `M${index}`);
  const joint = jointOf(`protocol P(H, ${members.join()}) {
      initial state S { call ${members.map((member) => `Q(H, ${member})`).join(" and ")} {
        ${patterns.map((pattern) => `(${pattern.join()}) -> Done`).join("\n")} } }
      final Done
    }
    subprotocol Q(X, Y) { initial state S { X decides a -> A; X decides b -> B; X decides c -> C } final A, B, C, Never }`);
  const node = joint.own[0]!.entry.to;
  if (node.kind !== "parallel") throw new Error("not parallel");
  return reachability(joint).selection(node);
}

test("agrees with trying every tuple", () => {
  const finals = ["A", "B", "C"];
  const tuples = finals.flatMap((a) => finals.flatMap((b) => finals.map((c) => [a, b, c])));
  const pattern = fc.array(fc.constantFrom(...finals, "Never", "_", "_", "_"), { minLength: 3, maxLength: 3 });
  const agrees = fc.property(fc.array(pattern, { minLength: 1, maxLength: 8 }), (patterns) => {
    const match = (tuple: readonly string[]) =>
      patterns.findIndex((line) => line.every((final, index) => final === "_" || final === tuple[index]));
    const { selected, missing } = selection(3, patterns);
    expect(new Set([...selected.keys(), ...(missing ? [match(missing)] : [])])).toEqual(new Set(tuples.map(match)));
    for (const [line, tuple] of selected) expect(match(tuple)).toBe(line);
  });
  fc.assert(agrees, { seed: 1, numRuns: 200 });
});

test("does not list the tuples of sixty calls", () => {
  const pairs = Array.from({ length: 30 }, (_, line) =>
    Array.from({ length: 60 }, (_, i) => (i >> 1 === line ? "A" : "_")),
  );
  const { selected, missing } = selection(60, pairs);
  expect([selected.size, missing?.length]).toEqual([30, 60]);
});
