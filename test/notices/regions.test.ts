// Notices in protocols with regions, where the keeper must send those at a border.
import { expect, test } from "vitest";
import { withMessages } from "../checks/region-specs.js";
import { completed } from "./support.js";

const ask = `subprotocol Ask(X, Y) { initial state S { X ask to Y then Y answer to X -> Done } final Done }`;

test.each([
  [
    "an interrupter hears the keeper's event that enters",
    `initial state Start { K go to W -> R }
    state R with K { interrupt C cancel to K -> Done; W result to K -> Done }`,
    ["K go to W + C (blind)"],
  ],
  [
    "the keeper follows another's event that enters",
    `initial state Start { W go to K -> R }
    state R with K { interrupt C cancel to K -> Done; K decides end -> Done }`,
    ["after W go to K: K + C (blind)"],
  ],
  [
    "the keeper follows another's interrupt",
    `initial state Start { C go to K -> R }
    state R with K { interrupt C cancel to K -> Undo; K decides keep -> Done }
    state Undo { W undone to K -> Done }`,
    ["after C cancel to K: K + W (blind)"],
  ],
  [
    "the keeper follows a call whose last event leaves",
    `initial state R { interrupt after 1s: K decides late -> Done; initial state Run { call Ask(K, W) { _ -> Last } } }
    state Last { C over to K -> Done }`,
    ["after Run: K + C (blind)"],
  ],
  [
    "the keeper goes before a region in which the protocol begins",
    `initial state R with K { interrupt C cancel to K -> Done; K over to W -> Done }`,
    ["before R: K + C (blind)"],
  ],
  [
    "a race before a region is settled by the written event, which then no longer enters",
    `initial state Start { K open to {C, W} -> Open }
    state Open { C go to K -> R; W quit to {K, C} -> Done }
    state R { interrupt after 1s: K decides late -> Done; C result to K -> Done }`,
    ["C go to K + W (race)", "after C go to K: K + C (blind)"],
  ],
  [
    "one notice makes an agent a member, and the marks then tell it the rest",
    `initial state Start { K hold to W then K go to C -> R }
    state R with K { interrupt C cancel to K then K undo to W -> Done; C result to K -> Done }`,
    ["K go to C + W (left-waiting)"],
  ],
])("%s", (_, body, notices) => {
  const called = body.includes("call ") ? ask : "";
  const { codes, noticesOf } = completed(
    withMessages(`protocol P(C, K, W) with notices { ${body} final Done } ${called}`),
  );
  expect([codes, noticesOf("P")]).toEqual([[], notices]);
});

test("the keeper's notice after an event that leaves lies outside the region, so that the runs stay the same", () => {
  const { machinesOf } = completed(
    withMessages(`protocol P(C, K, W) with notices {
      initial state Start { K go to W -> R }
      state R { interrupt after 1s: K decides late -> Done; W result to K -> Last }
      state Last { C again to K -> Done }
      final Done
    }`),
  );
  const views = Object.values(machinesOf("P").find(({ role }) => role === "K")!.views);
  expect(views.filter(({ moves }) => moves?.[0]?.acts.length === 0)).toMatchObject([{ leaves: [1] }]);
});

test.each([
  [
    "race",
    "state R { interrupt after 1s: K stop to {C, W} -> Done; W result to K -> Done; C quit to {K, W} then K decides end -> Done }",
  ],
  ["bypassed-keeper", "state R { interrupt after 1s: K stop to {C, W} -> Done; W result to {K, C} -> Done }"],
])("a %s at an exit stands", (code, region) => {
  const { codes } = completed(
    withMessages(
      `protocol P(C, K, W) with notices { initial state Start { K go to {C, W} -> R } ${region} final Done }`,
    ),
  );
  expect(codes).toEqual([code]);
});
