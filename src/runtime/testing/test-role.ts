// Runs real handlers against the other roles, played at random.
import { memberKey } from "../../machine/keys.js";
import type { Outcome } from "../host/handlers.js";
import type { PromptContext } from "../host/prompt.js";
import type { AnyRole, Reachable, Role, Shape } from "../host/role.js";
import { textOf } from "../abandonment.js";
import { seeded } from "../random.js";
import type { FaultOptions } from "../transports/faults.js";
import { checkNumber } from "../quantities.js";
import { firstPlan, furtherPlans, type Crash, type CrashOptions } from "./crash-plan.js";
import { Disruptions } from "./disruptions.js";
import { randomRole } from "./random-player.js";
import { planOf, type RegionOptions } from "./region-options.js";
import { REGION_BEATS, Tempo } from "./tempo.js";
import type { TranscriptEvent } from "./transcript.js";
import { Trial, type TrialOptions } from "./trial.js";
import type { Alongside, Optional, Payloads, RoleOptions, Roles } from "./types.js";

export interface TestRun<P extends Roles, Final extends string, Data> {
  readonly seed: number;
  /** The agent under test. */
  readonly self: string;
  /** Missing if the run never reached that agent, or was cut before its part ended. */
  readonly outcome: Outcome<Final, Data> | undefined;
  readonly events: readonly TranscriptEvent[];
  /** A late role has all who were named for it, in order. */
  readonly cast: { readonly [Name in keyof P]: readonly string[] };
  /** The run was stopped at `maxEvents`. */
  readonly cut: boolean;
  /** Those of the agent under test, in order. */
  readonly crashes: readonly Crash[];
  /** The stand-in that was made to fail. */
  readonly failed?: string;
}

export type TestOptions<P extends Roles, S extends Shape, Input, Data> = RoleOptions<P, S, Input> &
  FaultOptions &
  RegionOptions<keyof P & string> &
  CrashOptions & {
    /** How many seeds, counting up from `seed`. By default 100; 10 to crash `"everywhere"`; 1 if `seed` is given. */
    readonly runs?: number;
    /** By message, what the roles that are played at random send. */
    readonly payloads?: Payloads<P>;
    /** Fails a run by throwing, or by returning `false`. */
    readonly check?: (run: TestRun<P, S["final"], Data>) => unknown;
  };

type AnyRun = TestRun<Roles, string, unknown>;
type Options = TrialOptions &
  CrashOptions &
  RegionOptions & { runs?: number; payloads?: object; check?(run: AnyRun): unknown };

/** The share of the runs in which a stand-in is to fail, unless the test says otherwise. */
const FAILING = 0.4;

/**
 * Gives every run, or rejects with a `RoleTestError` for the first that fails. If `role` is a function, it is called
 * whenever the agent starts, so that a crash also loses what the role keeps in a closure.
 */
export function testRole<
  P extends Roles,
  S extends Shape,
  Input,
  Data,
  const Others extends readonly AnyRole[] = readonly AnyRole[],
  Absent = never,
>(
  protocol: P,
  role: Reachable<S, Input, Data, Absent> | (() => Reachable<S, Input, Data, Absent>),
  ...options: Optional<NoInfer<Input>, NoInfer<TestOptions<P, S, Input, Data | Absent>> & Alongside<Others>>
): Promise<TestRun<P, S["final"], Data | NoInfer<Absent>>[]>;
export async function testRole(
  protocol: Roles,
  role: Role<Shape, never, unknown> | (() => Role<Shape, never, unknown>),
  options: Options = {},
): Promise<AnyRun[]> {
  const usual = options.crashes === "everywhere" ? 10 : 100;
  const { seed = 1, runs = options.seed === undefined ? usual : 1 } = options;
  checkNumber("seed", seed, "a whole number", Number.isSafeInteger);
  checkNumber("runs", runs, "a whole number from 1", (count) => Number.isInteger(count) && count > 0);
  const results: AnyRun[] = [];
  const attempt = async (ownSeed: number, plan: readonly number[] | undefined): Promise<Trial> => {
    const trial = new Trial(protocol, role, { ...options, seed: ownSeed }, plan);
    const run = await play(trial, options).finally(() => trial.close());
    let verdict: unknown;
    try {
      verdict = await options.check?.(run);
    } catch (error) {
      throw trial.failure(`The check failed: ${textOf(error)}`, error);
    }
    if (verdict === false) throw trial.failure("The check returned false.");
    results.push(run);
    return trial;
  };
  const first = firstPlan(options);
  for (let index = 0; index < runs; index++) {
    const { steps } = await attempt(seed + index, first);
    for (const plan of furtherPlans(options, seed + index, steps)) await attempt(seed + index, plan);
  }
  return results;
}

async function play(trial: Trial, options: Options): Promise<AnyRun> {
  const { payloads = {} } = options;
  const { seed, self, clock, durations } = trial;
  const random = seeded(seed + 0.25);
  const [beat, moment] = [Math.max(1000, ...trial.ordinaryDurations), Math.min(20_000, ...durations) / 20];
  const tempo = new Tempo(random, beat, moment, 0.08);
  const disruptions = disruptionsOf(trial, options, beat, moment);
  tempo.turn();
  trial.onTurn = () => tempo.turn();
  const payload = (message: string, { conversation, last }: PromptContext): unknown => {
    const given: unknown = Reflect.get(payloads, memberKey(message));
    return typeof given === "function" ? given({ from: conversation.self, last, random }) : given;
  };
  trial.start(
    1,
    (part) =>
      randomRole(part.machines, {
        random,
        clock,
        payload,
        recruit: (pick) => trial.recruits.draw(pick, random),
        hesitate: (contested) => tempo.hesitate(contested),
        interruptions: disruptions && (() => disruptions.interruptions),
      }),
    (openers) => openers[Math.floor(random() * openers.length)],
  );
  await trial.playOut();
  disruptions?.stop();
  // A failure that is found too late abandons the conversation, whatever the handlers do.
  trial.verify(true);
  const { cut, waiting, unanswered } = trial;
  if (!cut && !trial.failed) {
    if (unanswered.length > 0) throw trial.failure(`The handler ${unanswered.join("; ")}.`);
    if (waiting.length > 0) throw trial.failure(`Nobody moves, so the part of ${waiting.join(", ")} cannot end.`);
    await trial.close();
    trial.verify(true);
  }
  const { transcript, agents: cast, crashes, casualty } = trial;
  const run = { seed, self, outcome: trial.outcomeOf(self), events: transcript.events, cast, cut, crashes };
  return casualty ? { ...run, failed: casualty.agent } : run;
}

function disruptionsOf(trial: Trial, options: RegionOptions, beat: number, moment: number): Disruptions | undefined {
  const { protocol, clock, seed, cast } = trial;
  const [interrupts, failures] = [planOf("interrupts", options, protocol), planOf("failures", options, protocol)];
  if (!protocol.regions) return undefined;
  const random = seeded(seed + 0.625);
  const { role, after } = typeof failures === "object" ? failures : {};
  const victims = {
    includes: (agent: string) => trial.canFail(agent) && (role === undefined || !!cast.get(role)?.includes(agent)),
    kill: (agent: string) => trial.fail(agent),
    after,
  };
  const fails = failures ?? random() < FAILING;
  const pace = { clock, random, pause: Math.max(20, moment), quiet: beat * REGION_BEATS };
  const disruptions = new Disruptions(trial.players, pace, interrupts, fails ? victims : undefined);
  trial.onTrace = (trace) => disruptions.follow(trace);
  return disruptions;
}
