// Who is killed, and when. The seed settles that, but not what the processes are doing at that moment.
import { seeded } from "../../src/runtime/random.js";
import { PARTIES, type Party } from "./ledger.js";
import type { Stage } from "./party.js";

export interface Blow {
  readonly victims: readonly Party[];
  /** `load`: once new orders are ending again. Otherwise, once the last blow's first victim has come that far. */
  readonly after: "load" | Stage;
  /** Milliseconds from then to the kill, and from the kill to the new start. */
  readonly delay: number;
  readonly downtime: number;
}

const LONGEST_DELAY = { load: 300, opening: 40, serving: 120 };

/** A blow with two victims is two kills. */
export function planOf(seed: number, kills: number): Blow[] {
  const random = seeded(seed);
  const below = (limit: number): number => Math.floor(random() * limit);
  const blows: Blow[] = [];
  for (let left = kills; left > 0;) {
    const recovering = random() < 0.35 ? blows.at(-1)?.victims[0] : undefined;
    const after = recovering === undefined ? "load" : random() < 0.3 ? "opening" : "serving";
    // In recovery, it is either the one that recovers or a peer that is answering it.
    const first = recovering !== undefined && random() < 0.7 ? PARTIES.indexOf(recovering) : below(3);
    const indices = left > 1 && random() < 0.25 ? [first, (first + 1 + below(2)) % 3] : [first];
    const victims = indices.flatMap((index) => PARTIES[index] ?? []);
    blows.push({ victims, after, delay: below(LONGEST_DELAY[after]), downtime: below(150) });
    left -= victims.length;
  }
  return blows;
}
