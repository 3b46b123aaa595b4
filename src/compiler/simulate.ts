// Runs a protocol on the real runtime, with handlers that choose at random.
import { suggest } from "../diagnostics/suggest.js";
import { canFail } from "../projection/failures.js";
import { Machines } from "../projection/machines.js";
import type { Module } from "../projection/position.js";
import type { Compilation } from "./compile.js";
import { JointRun } from "./joint-run.js";
import { projectionOf } from "./projection.js";
import { startable } from "./startable.js";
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
  /** With `crash`: the agent that was killed, or null if the point for that never came. */
  readonly crashed?: string | null;
  /** How many events had happened when it was killed. */
  readonly crashedAfter?: number;
  /** Why nobody was killed, if `crashed` is null. */
  readonly spared?: string;
  /** If the protocol has regions: who was dropped, by whom, and how many events had happened by then. */
  readonly drops?: Rehearsal["drops"];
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
  const role = options.crash;
  const unhandled = role === undefined ? undefined : whyUnhandled(role, modules, machines);
  try {
    const { final, abandoned, stuck, cast, events, views, notices, datagrams, crash, drops } = await rehearse(
      roles,
      unhandled === undefined ? options : { ...options, crash: undefined },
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
      ...(role !== undefined && { crashed: crash?.agent ?? null }),
      ...(crash && { crashedAfter: crash.events }),
      ...(role !== undefined &&
        !crash && {
          spared: unhandled ?? `this run came to no point at which a region would handle a failure of ${role}`,
        }),
      ...(roles[0]?.[0]?.protocol.regions && { drops }),
      ...(abandoned !== undefined && { abandoned }),
      ...(stuck !== undefined && { stuck }),
    };
  } catch (error) {
    throw error instanceof RangeError ? new UsageError(error.message) : error;
  }
}

/** Undefined if a region can handle a failure of the role. */
function whyUnhandled(role: string, modules: readonly Module[], machines: Machines): string | undefined {
  const names = modules.map((module) => module.role.name);
  const protocol = modules[0]?.protocol.name;
  if (!names.includes(role))
    throw new UsageError(`${protocol} has no role ${role} to crash; try ${suggest(role, names) ?? names.join(" or ")}`);
  const handled = modules.filter(canFail).map((module) => module.role.name);
  if (handled.includes(role)) return undefined;
  const played = modules.flatMap((module) => (module.role.name === role ? machines.played(module) : []));
  const isDroppable = played.some(({ positions }) => positions.some(({ dropped }) => dropped));
  const within = isDroppable ? ", which only a `within` can drop" : "";
  const advice =
    handled.length > 0
      ? `try ${handled.join(" or ")}`
      : `write \`interrupt when failed(${role}): …\` in a state around its work`;
  return `no region of ${protocol} handles a failure of ${role}${within}; ${advice}`;
}
