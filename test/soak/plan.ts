// What a seed stands for: agents, conversations and faults, all drawn before anything runs.
import type { Role } from "../../src/machine/machine.js";
import { openersOf, partsOf } from "../../src/runtime/testing/opener.js";
import { seeded } from "../../src/runtime/random.js";
import type { FaultRates } from "../../src/runtime/transports/faults.js";
import {
  passingRandomSpec,
  realSpec,
  specWithLateRoles,
  specWithNotices,
  specWithRegions,
  type Spec,
} from "./library.js";
import type { Strike } from "./regions/strikes.js";

export const CONVERSATIONS_PER_SEED = 10;
/** The runtime's default. */
export const SILENCE = 30_000;

/** For each late role, to replace those who are named first. */
const SPARE_AGENTS = 4;

export interface Planned {
  readonly at: number;
  readonly spec: Spec;
  /** For a late role, the agents that can be named. */
  readonly cast: ReadonlyMap<string, readonly string[]>;
  readonly opener: string;
  readonly strike?: Strike | undefined;
}

export interface Outage {
  /** Only a strike is a `death`, which is for good, or an `abort` of one conversation. */
  readonly kind: "partition" | "restart" | "death" | "abort";
  readonly from: number;
  readonly until: number;
  /** One side of the partition, or the agent that restarts. */
  readonly agents: readonly string[];
  /** The other side, if that is one agent and not all. */
  readonly other?: string | undefined;
}

export interface Plan {
  readonly seed: number;
  readonly agents: readonly string[];
  readonly specs: readonly Spec[];
  readonly conversations: readonly Planned[];
  readonly rates: FaultRates;
  /** If the agents meet on connections: the chance that one breaks, for each datagram. */
  readonly breaks?: number;
  readonly latency: number;
  /** The scale of handlers' delays and of the protocols' timers. */
  readonly beat: number;
  readonly outages: readonly Outage[];
  readonly keyed: boolean;
}

/** The specification of every conversation, or that each is to have notices, late roles or regions. Of other seeds, one in five has notices. */
export type Only = Spec | keyof typeof DRAWS;

const DRAWS = { notices: specWithNotices, late: specWithLateRoles, regions: specWithRegions };

export function planOf(seed: number, only: Only | undefined = seed % 5 === 0 ? "notices" : undefined): Plan {
  const random = seeded(seed + 0.125);
  const below = (count: number) => Math.floor(random() * count);
  const oneOf = <T>(items: readonly T[]) => items[below(items.length)]!;
  const shuffled = (items: readonly string[]) => {
    const left = [...items];
    return items.map(() => left.splice(below(left.length), 1)[0]!);
  };

  const drawn = only
    ? [typeof only === "string" ? DRAWS[only](below) : only]
    : [realSpec(below), random() < 0.5 ? passingRandomSpec(below) : realSpec(below)];
  const specs = [...new Map(drawn.map((spec) => [spec.protocol.name, spec])).values()];
  const sizeOf = ({ least, late }: Role, extra: number) =>
    (least === undefined ? 1 : Math.max(least, 1) + extra) + (late ? SPARE_AGENTS : 0);
  const seats = specs.map(({ protocol }) => protocol.roles.reduce((sum, role) => sum + sizeOf(role, 2), 0));
  const agents = Array.from({ length: Math.max(...seats) + below(2) }, (_, index) => `a${index}`);

  const span = oneOf([0, 2000, 20_000, 90_000]);
  const conversations: Planned[] = [];
  while (conversations.length < CONVERSATIONS_PER_SEED) {
    const spec = oneOf(specs);
    const free = shuffled(agents);
    const cast = new Map(spec.protocol.roles.map((role) => [role.name, free.splice(0, sizeOf(role, below(3)))]));
    const opener = oneOf(openersOf(partsOf(spec.roles, cast), cast));
    if (opener) conversations.push({ at: random() * span, spec, cast, opener: opener.name });
  }

  const upTo = (most: number) => (random() < 0.3 ? 0 : most * random());
  const rates = {
    loss: random() < 0.2 ? 0.5 : upTo(0.5),
    duplicate: upTo(0.5),
    reorder: upTo(0.5),
    corrupt: upTo(0.1),
    stray: upTo(0.1),
    delay: upTo(0.1),
  };

  // A silence lies between outages, so that short ones never add up to a long one.
  const outages: Outage[] = [];
  for (let from = random() ** 2 * (span + 5000), left = below(3); left > 0; left--) {
    const kind = random() < 0.35 ? "restart" : "partition";
    const length = random() < 0.3 ? SILENCE * (1 + 2 * random()) : (SILENCE / 3) * random();
    const count = kind === "restart" ? 1 : 1 + below(agents.length - 1);
    outages.push({ kind, from, until: from + length, agents: shuffled(agents).slice(0, count) });
    from += length + SILENCE * (1 + random());
  }
  const [latency, beat] = [oneOf([0.1, 1, 10, 50]), oneOf([2000, 10_000])];
  return { seed, agents, specs, conversations, rates, latency, beat, outages, keyed: random() < 0.1 };
}
