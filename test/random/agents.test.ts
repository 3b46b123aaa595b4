// Agents projected from specifications that pass, on a bad network, against the reference semantics.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { compile } from "../../src/compiler/compile.js";
import { simulate } from "../../src/compiler/simulate.js";
import { follow, reachableEvents } from "../reference/follow.js";
import { parsed } from "../reference/parsed.js";
import { modes, randomSpecs } from "./specs.js";

const faults = { loss: 0.2, duplicate: 0.1, reorder: 0.2, corrupt: 0.05, stray: 0.05, delay: 0.05 };

const sizesOver = (file, extra) =>
  Object.fromEntries(
    file.protocols
      .find(({ kind }) => kind === "protocol")
      .roles.flatMap(({ name, size }) => (size === undefined ? [] : [[name.text, size + extra]])),
  );

/** Runs once, and gives the offsets of the events that were taken. */
async function run(compilation, file, options) {
  const context = `${JSON.stringify(options)}\n${compilation.source.text}`;
  const { protocol, cast, events, views, final, abandoned } = await simulate(compilation, { ...faults, ...options });
  expect(abandoned, context).toBeUndefined();
  const followed = follow(file, protocol, cast, events);
  expect(followed.failedAt, context).toBeUndefined();
  if (final === null) expect(events, context).toHaveLength(options.maxEvents);
  else expect([...followed.finals], context).toContain(final);

  const mayDrop = compilation.source.text.includes("within");
  for (const [agent, view] of Object.entries(views)) {
    const sent = events.flatMap(({ from, sends }) =>
      sends.filter(({ to }) => to.includes(agent)).map(({ message }) => ({ from, message })),
    );
    // A hub takes the messages of concurrent dialogues as they come.
    const concurrent = /\beach\b|\) and /.test(compilation.source.text);
    const byPeer = (messages) => (concurrent ? messages.toSorted((a, b) => a.from.localeCompare(b.from)) : messages);
    if (!mayDrop) expect(byPeer(view), context).toEqual(byPeer(sent));
    else expect(sent, context).toEqual(expect.arrayContaining([...view]));
  }
  return { cast, protocol, final, taken: followed.taken };
}

test.each(Object.keys(modes))("%s: only joint runs, which reach every transition and finish", async (mode) => {
  let passed = 0;
  for (const { seed, text, file, compilation } of randomSpecs(mode, 35)) {
    if (!compilation.ok) continue;
    passed++;
    const sizes = sizesOver(file, seed % 3);
    const ends = file.protocols[0]!.finals.length > 0;
    let missing: Set<number> | undefined;
    let finished = !ends;
    for (let attempt = 1; attempt <= 600 && (attempt <= 3 || !finished || missing!.size > 0); attempt++) {
      const { cast, protocol, final, taken } = await run(compilation, file, { seed: attempt, sizes, maxEvents: 60 });
      missing ??= reachableEvents(file, protocol, cast, { depth: 2, states: 500 });
      for (const offset of taken) missing.delete(offset);
      finished ||= final !== null;
    }
    expect(
      [...missing!].map((offset) => text.slice(offset, offset + 30)),
      text,
    ).toEqual([]);
    // Guards and empty groups can keep a run from its finals at one size, which the checks do not promise against.
    if (!text.includes("when") && !Object.values(sizes).includes(0)) expect(finished, text).toBe(true);
  }
  expect(passed).toBeGreaterThan(8);
});

const specs = readdirSync("specs").filter((name) => name.endsWith(".psc"));

test.each(specs)("%s runs from its least sizes to 50, at a loss of 0.3", async (name) => {
  const text = readFileSync(`specs/${name}`, "utf8");
  const [compilation, file] = [compile({ path: name, text }), parsed(text)];
  for (let seed = 1; seed <= 4; seed++)
    await run(compilation, file, { seed, sizes: sizesOver(file, seed % 3), maxEvents: 200, loss: 0.3 });
  for (const size of [7, 50]) {
    const sizes = Object.fromEntries(Object.keys(sizesOver(file, 0)).map((group) => [group, size]));
    const { final, abandoned, events } = await simulate(compilation, { seed: size, sizes, loss: 0.3 });
    // In an auction of random bidders, someone nearly always goes higher.
    expect({ finished: final !== null || (name.includes("auction") && events.length >= 1000), abandoned }).toEqual({
      finished: true,
      abandoned: undefined,
    });
  }
});

test("a seed gives the same run every time, and another seed another", async () => {
  const compilation = compile({ path: "teamwork", text: readFileSync("specs/teamwork.psc", "utf8") });
  const once = (seed) => simulate(compilation, { ...faults, seed });
  expect(await once(5)).toEqual(await once(5));
  expect(await once(5)).not.toEqual(await once(6));
});

test("over UDP too", async () => {
  const text = readFileSync("specs/two-buyer.psc", "utf8");
  await run(compile({ path: "two-buyer", text }), parsed(text), { transport: "udp", maxEvents: 10 });
});
