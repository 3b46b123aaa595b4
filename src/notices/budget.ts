import { LimitError } from "../diagnostics/limit-error.js";
import type { Protocol } from "../joint/model.js";

/** For one protocol. It counts work and not time, so that the verdict is the same on every machine. */
export const MAX_NOTICE_WORK = 600_000_000;

/** Of a protocol with all that it calls: events, counting those that states inherit, times roles. */
const MAX_SIZE = 50_000;

/** The search has been stopped. */
export class NoticeLimit extends LimitError {}

export class SearchBudget {
  spent = 0;

  constructor(
    private readonly root: Protocol,
    private readonly limit: number,
  ) {}

  spend(work: number): void {
    if ((this.spent += work) > this.limit) throw this.stop("would take too long");
  }

  admit(size: number): void {
    if (size > MAX_SIZE) throw this.stop(`is limited to ${MAX_SIZE} pairs of an event and a role, and it has ${size}`);
  }

  private stop(reason: string): NoticeLimit {
    const { name } = this.root.declaration;
    return new NoticeLimit(
      name.span,
      `The search for the notices of \`${name.text}\` ${reason}.`,
      "Write some of the messages that tell agents which way the run has gone, or split the protocol into several.",
    );
  }
}
