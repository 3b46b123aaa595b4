// How fast random handlers answer. Timing decides races, so it has to vary enough for every contender and timer to win some.
import type { Machine } from "../../machine/machine.js";
import type { Random } from "../random.js";

/** In beats. A timed interrupt comes after this or up to twice this, by when most regions have ended by themselves. */
export const REGION_BEATS = 30;

export class Tempo {
  private mood = 0;

  /** No timer but an interrupt's lasts longer than `beat` milliseconds, and no deadline less than three times that. */
  constructor(
    private readonly random: Random,
    private readonly beat: number,
    /** The longest that a prompt answer takes. */
    private readonly moment = beat / 20,
    /** The chance of an answer so late that it can miss any deadline. */
    private readonly lapses = 0.02,
  ) {}

  /** Contenders share a mood until the next event. If each drew its own, one of a large group would always beat the timer. */
  turn(): void {
    this.mood = this.random();
  }

  hesitate(contested: boolean): number {
    const { random, beat, mood } = this;
    if (random() < this.lapses) return beat * 8 * random();
    if (contested && mood < 0.45) return beat * (1.5 + random());
    return mood < 0.7 || random() < 0.3 ? 0 : this.moment * random();
  }

  /** Durations of about a beat in place of the specification's, in any order of length. */
  timers(machines: readonly Machine[]): Record<string, number> {
    const { random, beat } = this;
    const views = machines.flatMap((machine) => Object.values(machine.views));
    const timers = views.flatMap(({ moves = [], region }) => {
      const beats = (): number => (region ? REGION_BEATS * (1 + random()) : 0.2 + 0.8 * random());
      return moves.flatMap(({ after }) => (after ? [[after.name, beat * beats()] as const] : []));
    });
    const deadlines = views.flatMap(({ each }) =>
      each?.within ? [[each.within.name, beat * (3 + 3 * random())] as const] : [],
    );
    return Object.fromEntries([...timers, ...deadlines]);
  }
}
