// Agents projected from specifications that pass, on a bad network, against the reference semantics.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { analyse } from "../../src/compiler/analyse.js";
import { compile } from "../../src/compiler/compile.js";
import { simulate } from "../../src/compiler/simulate.js";
import { reachableEvents } from "../reference/follow.js";
import { parsed } from "../reference/parsed.js";
import { check, faults, run, sizesOver } from "./run.js";
import { modes, randomSpecs } from "./specs.js";

// Only a crash reaches a `failed`, so regions have a test of their own.
const modeNames = Object.keys(modes).filter((mode) => !mode.startsWith("regions"));

test.each(modeNames)("%s: only joint runs, which reach every transition and finish", async (mode) => {
  let passed = 0;
  for (const { seed, text, file, compilation } of randomSpecs(mode, 12, analyse)) {
    if (!compilation.ok) continue;
    passed++;
    const sizes = sizesOver(file, seed % 3);
    const loops = compilation.diagnostics.some(({ code }) => code === "forced-loop");
    const ends = file.protocols[0]!.finals.length > 0 && !loops;
    let missing: Set<number> | undefined;
    let finished = !ends;
    for (let attempt = 1; attempt <= 600 && (attempt <= 3 || !finished || missing!.size > 0); attempt++) {
      const { cast, protocol, final, taken } = await run(compilation, file, { seed: attempt, sizes, maxEvents: 60 });
      // Stand-ins name a late group with up to three members.
      const late = file.protocols[0]!.roles.flatMap(({ name, late: isLate }) =>
        isLate ? [[name.text, ["1", "2", "3"].map((n) => name.text + n)]] : [],
      );
      missing ??= reachableEvents(file, protocol, { ...cast, ...Object.fromEntries(late) }, { depth: 2, states: 500 });
      for (const offset of taken) missing.delete(offset);
      finished ||= final !== null;
    }
    expect(
      [...missing!].map((offset) => text.slice(offset, offset + 30)),
      text,
    ).toEqual([]);
    expect(finished, text).toBe(true);
  }
  expect(passed).toBeGreaterThan(3);
});

const specs = readdirSync("specs").filter((name) => name.endsWith(".psc"));

test.each(specs)("%s runs from its least sizes to 50, at a loss of 0.3", async (name) => {
  const text = readFileSync(`specs/${name}`, "utf8");
  const [compilation, file] = [analyse({ path: name, text }), parsed(text)];
  for (let seed = 1; seed <= 4; seed++)
    await run(compilation, file, { seed, sizes: sizesOver(file, seed % 3), maxEvents: 200, loss: 0.3 });
  for (const size of [7, 50]) {
    const sizes = Object.fromEntries(Object.keys(sizesOver(file, 0)).map((group) => [group, size]));
    // In an auction of random bidders, someone nearly always goes higher.
    const cut = name.includes("auction") ? { maxEvents: 1000 } : undefined;
    const { final, abandoned, events } = await simulate(compilation, { seed: size, sizes, loss: 0.3, ...cut });
    expect({ finished: final !== null || events.length === cut?.maxEvents, abandoned }).toEqual({
      finished: true,
      abandoned: undefined,
    });
  }
});

test("under `within`, a view that lacks more than a dropped member's last message is noticed", async () => {
  const text = `protocol Poll(Hub, Members[2..]) {
    message open; message ask; message yes; message thanks
    initial state Start { Hub open to Members -> Asking }
    state Asking { each m in Members with Hub within 1h { Hub ask to m then { m yes to Hub into Yes } } -> Over }
    state Over { Hub thanks to Yes -> Done }
    final Done
  }`;
  const simulation = await simulate(compile({ path: "poll", text }), { seed: 1 });
  const hearing = (agent, count) => {
    const views = { ...simulation.views, [agent]: simulation.views[agent]!.slice(0, count) };
    return () => check({ ...simulation, views }, text, parsed(text), undefined);
  };
  expect(simulation.views["members1"]).toHaveLength(3);
  expect(hearing("members1", 3)).not.toThrow();
  for (const count of [0, 1, 2]) expect(hearing("members1", count)).toThrow("members1 did not hear");
  expect(hearing("hub", 2)).toThrow("hub did not hear");
});

test("a seed gives the same run every time, and another seed another", async () => {
  const compilation = analyse({ path: "teamwork", text: readFileSync("specs/teamwork.psc", "utf8") });
  const once = (seed) => simulate(compilation, { ...faults, seed });
  expect(await once(5)).toEqual(await once(5));
  expect(await once(5)).not.toEqual(await once(6));
});

test("over UDP too", async () => {
  const text = readFileSync("specs/two-buyer.psc", "utf8");
  await run(compile({ path: "two-buyer", text }), parsed(text), { transport: "udp", maxEvents: 10 });
});
