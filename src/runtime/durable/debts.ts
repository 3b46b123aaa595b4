// Acknowledgements and receipts wait a moment for a package that can take them along, since each costs a commit or a datagram.
import type { Clock, Timer } from "../clock.js";
import type { Debtor } from "../link/link.js";

const DELAY = 5;

export class Debts {
  /** No package is left that could take anything along. */
  isClosed = false;
  private debtors: Debtor[] = [];
  private timer: Timer | undefined = undefined;

  constructor(
    private readonly clock: Clock,
    private readonly delay = DELAY,
  ) {}

  add(debtor: Debtor): void {
    this.debtors.push(debtor);
    this.timer ??= this.clock.after(this.delay, () => this.settle());
  }

  close(): void {
    this.isClosed = true;
    this.settle();
  }

  settle(): void {
    const { debtors } = this;
    this.timer?.cancel();
    this.timer = undefined;
    this.debtors = [];
    for (const debtor of debtors) debtor.settle();
  }
}
