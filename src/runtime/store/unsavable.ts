// Says which part of a value cannot be saved, and why.

/** A value holds something that would not come back as it was. The message gives its path. */
export class UnsavableError extends TypeError {}

/** Of a longer path, only the two ends are shown. */
const MAX_STEPS = 24;

/** Collects the path while the stack unwinds, so that a value that can be saved pays nothing for it. */
export class Refusal extends Error {
  private readonly steps: string[] = [];

  /** `what` follows "is". */
  constructor(
    what: string,
    private readonly advice = "",
  ) {
    super(what);
  }

  /** Puts a step before the path, if the error is a refusal. */
  static under(step: string, error: unknown): unknown {
    if (error instanceof Refusal) error.steps.unshift(step);
    return error;
  }

  at(root: string): UnsavableError {
    const { steps, message, advice } = this;
    const shown = steps.length > MAX_STEPS ? [...steps.slice(0, 8), " … ", ...steps.slice(-8)] : steps;
    return new UnsavableError(
      `${root}${shown.join("")} is ${message}, which cannot be saved${advice && `; ${advice}`}`,
    );
  }
}

export function propertyStep(key: string | symbol): string {
  if (typeof key === "symbol" || /^(0|[1-9]\d*)$/.test(key)) return `[${String(key)}]`;
  return /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}

/** To the value of a map's entry. */
export function entryStep(key: unknown, index: number): string {
  if (typeof key === "string") return `.get(${JSON.stringify(key)})`;
  if (typeof key === "bigint") return `.get(${key}n)`;
  return Object(key) === key ? `.values()[${index}]` : `.get(${String(key)})`;
}

/** The name of the class whose prototype this is, or empty. */
export function classNameOf(prototype: object): string {
  const made: unknown = Object.getOwnPropertyDescriptor(prototype, "constructor")?.value;
  return typeof made === "function" && typeof made.name === "string" ? made.name : "";
}

export function refuseInstance(prototype: object): Refusal {
  const name = classNameOf(prototype);
  if (name === "Promise") return new Refusal("a promise");
  return new Refusal(name ? `an instance of ${name}` : "an object with a prototype of its own");
}
