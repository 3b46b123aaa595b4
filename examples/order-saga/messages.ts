// What the saga's processes and their parent tell one another.

export interface Payment {
  readonly kind: "charge" | "refund";
  readonly idempotencyKey: string;
  readonly card: string;
  readonly cents: number;
}

/** From a process to the parent, by name. */
export interface Reports {
  listening: string;
  serving: true;
  busy: string;
  putBack: string;
  booked: string;
  payment: Payment;
  ended: string;
}

export type Report = { [Name in keyof Reports]: readonly [Name, Reports[Name]] }[keyof Reports];

/** From the parent to a process. */
export type Instruction =
  | readonly ["meet", name: string, address: string]
  | readonly ["order", item: string]
  | readonly ["paid"]
  | readonly ["cancel", conversation: string]
  | readonly ["deliver", conversation: string]
  | readonly ["deadline", milliseconds: number];
