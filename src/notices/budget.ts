import { LimitError } from "../diagnostics/limit-error.js";
import { transitionsOf } from "../joint/graph.js";
import type { Protocol } from "../joint/model.js";
import { withCallees } from "../joint/properties.js";

/** For one protocol. It counts work and not time, so that the verdict is the same on every machine. */
const MAX_WORK = 600_000_000;

/** Of a protocol with all that it calls: events, counting those that states inherit, times roles. */
const MAX_SIZE = 100_000;

/** The search has taken more than its caller wished to wait for. */
export class Postponed extends Error {}

export class SearchBudget {
  spent = 0;

  constructor(
    private readonly root: Protocol,
    private readonly patience: number,
  ) {}

  spend(work: number): void {
    this.spent += work;
    if (this.spent > this.patience) throw new Postponed();
    if (this.spent > MAX_WORK) throw this.limit("would take too long");
  }

  checkSize(): void {
    const size = withCallees([this.root]).reduce((sum, one) => sum + transitionsOf([one]).length * one.roles.length, 0);
    if (size > MAX_SIZE) throw this.limit(`is limited to ${MAX_SIZE} pairs of an event and a role, and it has ${size}`);
  }

  private limit(reason: string): LimitError {
    const { name } = this.root.declaration;
    return new LimitError(
      name.span,
      `The search for the notices of \`${name.text}\` ${reason}.`,
      "Write some of the messages that tell agents which way the run has gone, or split the protocol into several.",
    );
  }
}
