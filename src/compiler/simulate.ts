// Runs a protocol on the real runtime, with handlers that choose at random.
import { suggest } from "../diagnostics/suggest.js";
import type { Protocol } from "../joint/model.js";
import { Machines } from "../projection/machines.js";
import type { Compilation } from "./compile.js";
import { JointRun } from "./joint-run.js";
import { projectionOf } from "./projection.js";
import { UsageError } from "./usage-error.js";
import { rehearse, type Rehearsal, type RehearsalOptions } from "../runtime/testing/rehearsal.js";

export interface SimulateOptions extends RehearsalOptions {
  /** By default, the file's first `protocol`. */
  readonly protocol?: string;
}

export interface Simulation extends Pick<Rehearsal, "cast" | "events" | "views" | "datagrams"> {
  readonly protocol: string;
  /** Null if the run was cut off at `maxEvents`, or abandoned. */
  readonly final: string | null;
  /** Why the conversation was abandoned, if it was. */
  readonly abandoned?: string;
}

export async function simulate(compilation: Compilation, options: SimulateOptions = {}): Promise<Simulation> {
  const projection = projectionOf(compilation);
  const protocol = startable(compilation, options.protocol);
  const machines = new Machines(projection);
  const modules = projection.modules.filter((module) => module.protocol === protocol);
  const roles = modules.map((module) => machines.played(module).map((played) => machines.of(played)));
  const run = new JointRun(protocol, machines.origins);
  try {
    const { cast, events, views, datagrams, abandoned } = await rehearse(roles, options, {
      follow: (happening) => run.follow(happening),
      isComplete: () => run.final !== undefined,
    });
    const final = abandoned === undefined ? (run.final ?? null) : null;
    return {
      protocol: protocol.name,
      cast,
      events,
      views,
      final,
      datagrams,
      ...(abandoned !== undefined && { abandoned }),
    };
  } catch (error) {
    throw error instanceof RangeError ? new UsageError(error.message) : error;
  }
}

function startable({ analysis, source }: Compilation, name: string | undefined): Protocol {
  const protocols = analysis?.joint.own.filter((protocol) => protocol.startable) ?? [];
  const found = protocols.find((protocol) => (name ?? protocol.name) === protocol.name);
  if (found) return found;
  const names = protocols.map((protocol) => protocol.name);
  if (name === undefined || names.length === 0)
    throw new UsageError(`${source.path} has no protocol that can be started`);
  throw new UsageError(
    `${source.path} has no protocol ${name} that can be started; try ${suggest(name, names) ?? names.join(" or ")}`,
  );
}
