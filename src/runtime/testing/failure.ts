import type { Crash } from "./crash-plan.js";
import type { Failure, TranscriptEvent } from "./transcript.js";

const SHOWN = 60;

/** A run that went wrong. Its message ends with the transcript. */
export class RoleTestError extends Error {
  override readonly name = "RoleTestError";
  readonly crashes: readonly Crash[];

  constructor(
    problem: string,
    readonly seed: number,
    readonly events: readonly TranscriptEvent[],
    cause?: unknown,
    /** Given if the agent under test had a store. */
    crashes?: readonly Crash[],
    /** The stand-in that was made to fail. */
    failure?: Failure,
  ) {
    const lines = events.map((event, index) => `  ${index + 1}. ${describe(event)}`).slice(-SHOWN);
    const transcript = lines.length > 0 ? lines.join("\n") : "  no events";
    const steps = crashes ? `, crashes: [${crashes.map(({ step }) => step).join(", ")}]` : "";
    const replay = `Replay it with { seed: ${seed}${steps} }.`;
    const failed = failure ? [`${failure.agent} was made to fail ${placeAfter(failure.events)}.`] : [];
    const message = [problem, ...(crashes ?? []).map(describeCrash), ...failed, replay, transcript].join("\n");
    super(message, cause === undefined ? undefined : { cause });
    this.crashes = crashes ?? [];
  }
}

function describeCrash({ step, when, events, downtime }: Crash): string {
  return `The agent crashed ${when} (step ${step}, ${placeAfter(events)}), and was down for ${downtime} ms.`;
}

function placeAfter(events: number): string {
  return events > 0 ? `after event ${events}` : "before any event";
}

function describe({ from, sends, interrupts, decides = [], picks = {} }: TranscriptEvent): string {
  const acts = [
    ...Object.entries(picks).map(([name, agents]) => `picks ${name} = [${agents.join(", ")}]`),
    ...decides.map((word) => `decides ${word}`),
    ...sends.map(
      ({ message, to, payload }) =>
        `${message}${payload === undefined ? "" : ` ${JSON.stringify(payload)}`} to ${to.join(", ") || "nobody"}`,
    ),
  ];
  return `${from} ${interrupts ? "interrupts: " : ""}${acts.join(" and ")}`;
}
