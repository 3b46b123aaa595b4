import { expect, test } from "vitest";
import { printEvent } from "../../src/joint/print.js";
import { agentOf, listOf, only } from "../../src/joint/run/agents.js";
import { interruptedIn, Passage } from "../../src/joint/run/entries.js";
import { occurrences, representatives } from "../../src/joint/run/occurrences.js";
import { Stepper, type Frame } from "../../src/joint/run/stepper.js";
import { jointOf, transitionsOf } from "./support.js";

/** After each event, the open regions with their members, and then the marks. */
function run(text: string, events: string[]): string[] {
  const protocol = jointOf(`message a; message b; message c\n${text}`).own[0]!;
  const roles = protocol.roles.map(({ name }) => name);
  const stepper = new Stepper<Frame>({
    entered: (node, names, caller) => ({ node, names, caller }),
    calling: (f) => f,
  });
  let passage = new Passage([]);
  let frame = stepper.start(protocol, new Map(roles.map((name, at) => [name, only(at)])), passage);
  return events.map((event) => {
    const places = [{ frame, node: frame.node }, ...passage.entries.map(({ region }) => interruptedIn(frame, region)!)];
    const ways = places.flatMap((place) => transitionsOf(place.node).map((way) => ({ way, from: place.frame })));
    const { way, from } = ways.find((one) => printEvent(one.way.event) === event)!;
    const [occurrence] = occurrences(way, agentOf(way.event.sender.text, from.names), from.names, representatives([]));
    passage = new Passage(passage.entries, occurrence);
    frame = stepper.take(from, occurrence!, passage);
    const open = passage.entries.map(
      ({ region, members }) =>
        `${region.state.name}(${listOf(members)
          .map((at) => roles[at])
          .join()})`,
    );
    const marks = passage.marks.map(
      ({ to, regions, interrupted, withEvent }) =>
        `${roles[to]}${withEvent ? "+" : " "}${regions.map(({ state }) => state.name).join()}${interrupted ? "!" : ""}`,
    );
    return [...open, ...marks].join("; ");
  });
}

const nested = `protocol P(K, A, B, C) {
  initial state Start { K a to A -> Outer }
  state Outer with K {
    interrupt A c to K -> Done
    interrupt when failed(B): K decides lost -> Done
    initial state First { K a to B -> Inner }
    state Inner {
      interrupt K decides again -> Inner
      interrupt K c to B then K c to A -> Done
      initial state Calling { call Q(K, C) { Over -> Done } }
    }
  }
  final Done
}
subprotocol Q(X, Y) {
  initial state Deep { interrupt X decides stop -> Over; X b to Y then Y b to X -> Over }
  final Over
}`;
const entering = ["K a to A", "K a to B", "X b to Y"];

test("an agent is a member of the regions around each event that involves it, but not of a call that it has no role in", () => {
  expect(run(nested, entering)).toEqual([
    "Outer(A)",
    "Outer(A,B); Inner(B); Deep()",
    "Outer(A,B,C); Inner(B,C); Deep(C)",
  ]);
});

test.each([
  ["an interrupt names the inner regions of its own call", ["A c to K"], ["B Outer,Inner!; C Outer,Inner!"]],
  ["the dropped see no mark", ["K decides lost"], ["A Outer!; C Outer,Inner!"]],
  [
    "a region that is entered afresh has new members",
    ["K decides again"],
    ["Outer(A,B,C); Inner(); Deep(); B Inner!; C Inner!"],
  ],
  [
    "the rest of a chain leaves the outer region",
    ["K c to B", "K c to A"],
    ["Outer(A,B,C); B+Inner!; C Inner!", "A+Outer; B Outer; C Outer"],
  ],
  ["a return sends no mark to the parties of the last event", ["Y b to X"], ["A Outer; B Outer,Inner"]],
  ["a return is no interrupt", ["X decides stop"], ["C Deep!; A Outer; B Outer,Inner; C Outer,Inner"]],
])("%s", (_, events, expected) => {
  expect(run(nested, [...entering, ...events]).slice(entering.length)).toEqual(expected);
});
