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

export interface Simulation extends Pick<Rehearsal, "cast" | "events" | "views" | "notices" | "datagrams"> {
  readonly protocol: string;
  /** Null if the run was cut off at `maxEvents`, abandoned or stuck. */
  readonly final: string | null;
  /** Why the conversation was abandoned, if it was. That includes agents that leave the specification. */
  readonly abandoned?: string;
  /** Who waits for ever, and where, if the run can neither go on nor end. */
  readonly stuck?: string;
}

export async function simulate(compilation: Compilation, options: SimulateOptions = {}): Promise<Simulation> {
  const projection = projectionOf(compilation);
  const protocol = startable(compilation, options.protocol);
  const machines = new Machines(projection);
  const modules = projection.modules.filter((module) => module.protocol === protocol);
  const roles = modules.map((module) => machines.played(module).map((played) => machines.of(played)));
  try {
    const { final, abandoned, stuck, cast, events, views, notices, datagrams } = await rehearse(
      roles,
      options,
      (agents) => new JointRun(protocol, agents, machines.origins),
    );
    return {
      protocol: protocol.name,
      cast,
      events,
      views,
      final: final ?? null,
      notices,
      datagrams,
      ...(abandoned !== undefined && { abandoned }),
      ...(stuck !== undefined && { stuck }),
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
