// Stands for a payment provider: a request with a key that it has seen moves no money.
import type { Payment } from "./messages.js";

export class Provider {
  private readonly payments = new Map<string, Payment>();

  pay(payment: Payment): void {
    const { kind, idempotencyKey, cents } = payment;
    if (this.payments.has(idempotencyKey))
      return console.log(`The provider knows the key ${idempotencyKey}, and ${kind}s nothing.`);
    this.payments.set(idempotencyKey, payment);
    console.log(`The provider ${kind}s ${cents} cents, under the key ${idempotencyKey}.`);
  }

  count(kind: Payment["kind"]): number {
    return [...this.payments.values()].filter((payment) => payment.kind === kind).length;
  }
}
