// Which steps a fair run cannot put off for ever.
import type { Move, Waiting } from "./move.js";
import type { Step, World } from "./world.js";

interface Duty {
  readonly task: string | undefined;
  readonly move?: Move | Waiting;
}

/** Where members change places, so do their threads. Each of those ends, so none can starve another. */
export function taskOf(move: Move | Waiting, swapsMembers: boolean): string | undefined {
  const { site, interruption } = move;
  const path = swapsMembers ? site.path.replace(/\d+/g, "") : site.path;
  if (!interruption) return "kind" in move && move.kind === "deadline" ? `${path}!` : path;
  const { fairness, name } = interruption;
  if (fairness === "due") return `${path}!${name}`;
  // It is one more way to leave the state, so any other move of its thread will do in its place.
  return fairness === "chosen" && site.thread.threads.length === 0 ? path : undefined;
}

/**
 * The world's steps, and one that stays there if none of them need be taken. A step that ends a region also ends all
 * that was due in it, though the like may be due again at once. If that `matters`, it has a copy for each such task.
 * An interrupt that is `waiting` stays due: the keeper stops the members, so a loop cannot put it off in each round.
 */
export function withFairness(steps: Step[], waiting: readonly Duty[], world: World, matters: boolean): Step[] {
  if (steps.every(({ task, move }) => task === undefined && move?.interruption?.fairness !== "chosen"))
    return [...steps, { to: { ...world, passing: 0n }, task: "", seer: undefined, sight: "", line: () => undefined }];
  if (!matters || world.entries.length === 0) return steps;
  const copies = steps.flatMap((step) => {
    const isEnded = ({ move }: Duty): boolean =>
      move !== undefined &&
      (step.ended ?? []).some(({ key, path }) =>
        move.interruption ? move.interruption.entry.key === key : move.site.path.startsWith(path),
      );
    const tasks = new Set([...steps, ...waiting].filter(isEnded).map(({ task }) => task));
    return [...tasks].flatMap((task) => (task === undefined || task === step.task ? [] : [{ ...step, task }]));
  });
  const all = [...steps, ...copies];
  if (waiting.length === 0) return all;
  const tasks = waiting.flatMap(({ task }) => task ?? []);
  return all.map((step) => ({ ...step, waiting: tasks }));
}
