// Measures contenders side by side. They take short turns, so that a busy moment of the machine hits them alike.
import { fork } from "node:child_process";
import { median } from "../support.js";
import type { Asker, Setting } from "./contender.js";
import { contenders, type Name } from "./contenders.js";

const TURNS = 7;
const WARM_UP = 2500;

export interface Entry extends Setting {
  readonly name: Name;
}

async function enter({ name, ...setting }: Entry): Promise<Asker> {
  const child = fork(new URL("members.mjs", import.meta.url), [JSON.stringify([name, setting])]);
  const addresses = await new Promise<string[]>((resolve, reject) => {
    child.once("message", resolve).once("exit", () => reject(new Error(`the members of ${name} did not start`)));
  });
  const asker = await contenders[name].ask(addresses, setting);
  return {
    play: (lanes, more) => asker.play(lanes, more),
    close: async () => (await asker.close(), child.disconnect()),
  };
}

async function rate(asker: Asker, lanes: number, duration: number): Promise<number> {
  const start = performance.now();
  let rounds = 0;
  await asker.play(lanes, () => (rounds++, performance.now() < start + duration));
  return (1000 * rounds) / (performance.now() - start);
}

/** For each entry, its rounds a second and its ratio to the first entry in the same turn, both as medians. */
export async function race(
  entries: readonly Entry[],
  lanes: number,
  turn = 400,
): Promise<{ rate: number; ratio: number }[]> {
  const runners = await Promise.all(
    entries.map(async (entry) => ({ asker: await enter(entry), rates: [] as number[] })),
  );
  for (const { asker } of runners) await rate(asker, lanes, WARM_UP);
  for (let count = 0; count < TURNS; count++)
    for (const { asker, rates } of runners) rates.push(await rate(asker, lanes, turn));
  await Promise.all(runners.map(({ asker }) => asker.close()));
  const base = runners[0]?.rates ?? [];
  return runners.map(({ rates }) => ({
    rate: median(rates),
    ratio: median(rates.map((one, at) => one / (base[at] ?? 0))),
  }));
}
