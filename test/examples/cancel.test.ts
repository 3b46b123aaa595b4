// The round trips that `npm run bench -- cancel` reports. Time is virtual, so they are exact.
import { expect, test } from "vitest";
import { cancelNested } from "../../bench/cancel/nested.js";
import { cancelWide } from "../../bench/cancel/wide.js";

test("a cancel of quiet calls takes two round trips", async () => {
  expect(await cancelNested({ depth: 1 })).toEqual({ taken: 1.5, marked: 2 });
});

// The keeper's stop arrives one round trip after the choice, so this is the last moment for a first contact.
test("it takes four with a stream and a first contact in flight, a hundred calls deep", async () => {
  expect(await cancelNested({ depth: 100, streams: true, greetsAt: 1 })).toEqual({ taken: 3.5, marked: 4 });
});

test("a cancel of an each takes two round trips, and four datagrams for each member", async () => {
  const [cost] = await cancelWide(50, 1);
  expect(cost).toMatchObject({ taken: 1.5, marked: 2, datagrams: 4 * 50 + 5 });
});
