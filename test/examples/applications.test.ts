import { expect, test } from "vitest";
import { run } from "./run.js";

const linesOf = (example: string) => run(example).trimEnd().split("\n");

test("mail reaches the mailboxes that exist, and a letter with no recipient is reset", () => {
  expect(linesOf("smtp")).toEqual([
    "550 no mailbox cy@example.org",
    "553 bad sender nobody",
    "550 no mailbox dee@example.org",
    "RSET",
    "[ada@example.org]",
    "eve@example.com: Lunch?",
    "[bob@example.org]",
    "eve@example.com: Lunch?",
    "fay@example.com: Thanks.",
  ]);
});

test("addresses are leased until the pools run out, and a released one is leased again", () => {
  expect(linesOf("dhcp")).toEqual([
    "laptop leased and renewed 10.0.1.1 from north",
    "phone leased and renewed 10.0.2.1 from south",
    "printer leased and renewed 10.0.2.2 from south",
    "guest: NoOffer",
    "laptop: Released",
    "tablet leased and renewed 10.0.1.1 from north",
    "phone: Released",
    "printer: Released",
    "tablet: Released",
  ]);
});

test("the lot goes to the bidder with the highest limit", () => {
  expect(linesOf("auction")).toEqual(["ada bids 100", "bob bids 120", "cy bids 140", "cy pays 140", "Sold"]);
});

test("the planner replaces dead workers and a dead editor, and cancels the worker that it no longer needs", () => {
  expect(linesOf("fan-out")).toEqual([
    "The task goes to ant, bee, cat, dog.",
    "ant has a draft.",
    "bee dies.",
    "cat dies.",
    "dog has a draft.",
    "bee is dropped: silent.",
    "cat is dropped: silent.",
    "The task goes to eel, fox.",
    "eel has a draft.",
    "fox is cancelled, and stops.",
    "The drafts go to gnu.",
    "gnu dies.",
    "gnu is dropped: silent.",
    "The drafts go to hen.",
    "The answer: a haiku by ant / a haiku by dog / a haiku by eel",
    "Answered",
  ]);
});
