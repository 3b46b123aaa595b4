import type { TranscriptEvent } from "./transcript.js";

const SHOWN = 60;

/** A run that went wrong. Its message ends with the transcript. */
export class RoleTestError extends Error {
  override readonly name = "RoleTestError";

  constructor(
    problem: string,
    readonly seed: number,
    readonly events: readonly TranscriptEvent[],
    cause?: unknown,
  ) {
    const lines = events.map((event, index) => `  ${index + 1}. ${describe(event)}`).slice(-SHOWN);
    const transcript = lines.length > 0 ? lines.join("\n") : "  no events";
    super(`${problem}\nReplay it with { seed: ${seed} }.\n${transcript}`, cause === undefined ? undefined : { cause });
  }
}

function describe({ from, sends, decides = [], picks = {} }: TranscriptEvent): string {
  const acts = [
    ...Object.entries(picks).map(([name, agents]) => `picks ${name} = [${agents.join(", ")}]`),
    ...decides.map((word) => `decides ${word}`),
    ...sends.map(
      ({ message, to, payload }) =>
        `${message}${payload === undefined ? "" : ` ${JSON.stringify(payload)}`} to ${to.join(", ") || "nobody"}`,
    ),
  ];
  return `${from} ${acts.join(" and ")}`;
}
