// Stands for a payment provider: a request with a key that it has seen charges nothing.
import type { ChargeRequest } from "./messages.js";

export class Provider {
  readonly charges = new Map<string, ChargeRequest>();

  charge(request: ChargeRequest): void {
    const { idempotencyKey, card, cents } = request;
    if (this.charges.has(idempotencyKey))
      return console.log(`The provider knows the key ${idempotencyKey}, and charges nothing.`);
    this.charges.set(idempotencyKey, request);
    console.log(`The provider charges ${cents} cents to card ${card}, under the key ${idempotencyKey}.`);
  }
}
