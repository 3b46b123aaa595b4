import { seeded, type Random } from "../../../src/runtime/random.js";

export class Dice {
  private readonly random: Random;
  private readonly carelessness: number;

  constructor(seed: number) {
    this.random = seeded(seed);
    this.carelessness = this.one([0, 0, 0.03, 0.06, 0.1]);
  }

  chance(probability: number): boolean {
    return this.random() < probability;
  }

  /** Whether to make a mistake here. Some specs have none, and most of the rest have one or two. */
  slip(weight = 1): boolean {
    return this.chance(this.carelessness * weight);
  }

  between(least: number, most: number): number {
    return least + Math.floor(this.random() * (most - least + 1));
  }

  one<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)]!;
  }

  some<T>(items: readonly T[], probability: number): T[] {
    return items.filter(() => this.chance(probability));
  }

  shuffled<T>(items: readonly T[]): T[] {
    const rest = [...items];
    return items.map(() => rest.splice(this.between(0, rest.length - 1), 1)[0]!);
  }
}
