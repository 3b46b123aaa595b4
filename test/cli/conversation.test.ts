import { expect, test } from "vitest";
import { sequenceDiagram, transcript } from "../../src/cli/conversation.js";
import { palette } from "../../src/diagnostics/terminal.js";

const simulation = {
  protocol: "Vote",
  cast: { Chair: ["end"], Voters: ["v1", "v2"] },
  events: [
    { from: "end", sends: [{ message: "ask", to: ["v1", "v2"], payload: { on: "x" } }] },
    { from: "end", sends: [], decides: ["close"], picks: { w: ["v2"] } },
  ],
  views: {},
  final: null,
  abandoned: "a; <b>\nc",
  notices: 0,
  datagrams: { sent: 4, lost: 1 },
};

test("a transcript", () => {
  expect(transcript(simulation, palette(false))).toBe(`Vote(Chair = end, Voters = {v1, v2})

  1. end  ask {"on":"x"} to {v1, v2}
  2. end  decides close and picks w = v2

Abandoned: a; <b>\\u000ac
2 events; 4 datagrams, 1 lost.
`);
});

test("in a sequence diagram, names and causes stay text", () => {
  expect(sequenceDiagram(simulation)).toBe(`sequenceDiagram
  participant p1 as end
  participant p2 as v1
  participant p3 as v2
  p1->>p2: ask
  p1->>p3: ask
  Note over p1: decides close
  Note over p1: picks w = v2
  Note over p1,p3: Abandoned#58; a#59; #60;b#62;#92;u000ac
`);
});

test.each([
  [{ stuck: "a waits" }, "Stuck"],
  [{}, "Cut off"],
])("a run with %o and no final is shown as: %s", (ending, shown) => {
  const ended = { ...simulation, abandoned: undefined, ...ending };
  for (const text of [transcript(ended, palette(false)), sequenceDiagram(ended)])
    expect(text.match(/Stuck|Cut off|Abandoned/g)).toEqual([shown]);
});
