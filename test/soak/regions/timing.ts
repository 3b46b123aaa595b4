// When the soak's players interrupt. Many interrupts come within a few round trips, where they race events, joins and each other.
import type { Machine } from "../../../src/machine/machine.js";
import type { Clock } from "../../../src/runtime/clock.js";
import { PromptContext } from "../../../src/runtime/host/prompt.js";
import type { Random } from "../../../src/runtime/random.js";
import type { Plan } from "../plan.js";

/** The longest is long enough for most regions to end by themselves. */
export function interruptDelay({ latency, beat }: Plan, random: Random): number {
  const draw = random();
  return draw < 0.2 ? 20 * latency * random() : draw < 0.45 ? 2 * beat * random() ** 2 : beat * (6 + 6 * random());
}

/** In place of the durations of the interrupts' timers. */
export function interruptTimers(machines: readonly Machine[], plan: Plan, random: Random): Record<string, number> {
  const views = machines.flatMap((machine) => Object.values(machine.views)).filter(({ region }) => region);
  const timers = views.flatMap(({ moves = [] }) => moves.flatMap(({ after }) => after?.name ?? []));
  return Object.fromEntries(timers.map((name) => [name, 1 + interruptDelay(plan, random)]));
}

/** Puts off the answer to a prompt for an interrupt. It passes only if a timer is sure to end the region. */
export function atRandomMoment(prompt, answer: () => unknown, plan: Plan, clock: Clock, random: Random): unknown {
  const { region, moves = [] } = PromptContext.promptOf(prompt).view.source;
  if (!region || !prompt.pass) return answer();
  if (moves.some(({ after }) => after) && random() < 0.3) return prompt.pass();
  return new Promise((resolve) => {
    const timer = clock.after(interruptDelay(plan, random), () => resolve(Promise.resolve().then(answer)));
    prompt.signal.addEventListener("abort", () => timer.cancel());
  });
}
