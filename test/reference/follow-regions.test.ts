import { expect, test } from "vitest";
import { follow, type LoggedEvent, type Observed } from "./follow.js";
import { parsed } from "./parsed.js";

/** Events as `from message to…`, with a `!` before an interrupt's. */
function log(text: string): LoggedEvent[] {
  return text.split(", ").map((event) => {
    const [from = "", message = "", ...to] = event.replace("!", "").split(" ");
    return { from, sends: [{ message, to }], interrupt: event.startsWith("!") };
  });
}

const ORDER = parsed(`protocol P(C, S, W, B) {
  initial state Start { C order to S -> Running }
  state Running with S {
    interrupt C cancel to S then S release to W -> Undoing
    interrupt when failed(W): S sorry to C -> Undoing
    initial state Paying { S charge to B then B charged to S -> Packing }
    state Packing { call Pack(S, W) { Packed -> Done } }
  }
  state Undoing { S refund to B -> Undone }
  final Done, Undone
}
subprotocol Pack(X, Y) { initial state Start { X pack to Y then Y packed to X -> Packed } final Packed }`);
const order = (events: string, observed?: Observed) =>
  follow(ORDER, "P", { C: ["c"], S: ["s"], W: ["w"], B: ["b"] }, log(events), undefined, observed);
const PACKING = "c order s, s charge b, b charged s, s pack w";
const CANCEL = "!c cancel s, s release w, s refund b";

test("an interrupt ends the calls in its region, and loses to the event that leaves", () => {
  expect(order(`${PACKING}, ${CANCEL}`).finals).toEqual(new Set(["Undone"]));
  expect(order(`${PACKING}, !c cancel s, w packed s`).failedAt).toBe(5);
  expect(order(`${PACKING}, w packed s, !c cancel s`).failedAt).toBe(5);
  expect(order(`${PACKING}, c cancel s`).failedAt).toBe(4);
  expect(order(PACKING).next()).toEqual(new Set(["s", "w"]));
});

test("only the last events of an agent that has failed may be lost", () => {
  const events = `${PACKING}, w packed s, !s sorry c, s refund b`;
  expect(order(events, { failed: ["w"] })).toMatchObject({ finals: new Set(["Undone"]), failed: new Set(["w"]) });
  expect(order(events).failedAt).toBe(5);
  expect(order(`${PACKING}, !s sorry c, w packed s`, { failed: ["w"] }).ok).toBe(true);
  expect(order(`${PACKING}, !s sorry c`, { failed: ["b"] }).failedAt).toBe(4);
});

test("members see marks, and need not wait for their last", () => {
  const wrong = (events: string, marks: Observed["marks"]) => order(events, { marks }).wrongMarks;
  expect(wrong(`${PACKING}, ${CANCEL}`, { c: [], s: [], w: [true], b: [true] })).toEqual([]);
  expect(wrong(`${PACKING}, ${CANCEL}`, { c: [true], w: [false], b: [] })).toEqual(["c", "w", "b"]);
  expect(wrong(`c order s, ${CANCEL}`, { w: [true], b: [] })).toEqual(["w"]);
  expect(wrong(`${PACKING}, w packed s`, { c: [false], w: [], b: [] })).toEqual([]);
});

test("an interrupt can come between the last dialogue's end and the join", () => {
  const file = parsed(`protocol P(C, H, G[1..]) {
    initial state Start { C ask to H -> Running }
    state Running with H {
      interrupt C cancel to H -> Cancelled
      initial state Asking { each m in G with H { H ask to m } -> Done }
    }
    final Done, Cancelled
  }`);
  const finals = (events: string) => follow(file, "P", { C: ["c"], H: ["h"], G: ["g"] }, log(events)).finals;
  expect(finals("c ask h, h ask g")).toEqual(new Set(["Done"]));
  expect(finals("c ask h, h ask g, !c cancel h")).toEqual(new Set(["Cancelled"]));
});
