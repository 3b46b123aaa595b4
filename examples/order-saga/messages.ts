// What the saga's processes and their parent tell one another.

export interface ChargeRequest {
  readonly idempotencyKey: string;
  readonly card: string;
  readonly cents: number;
}

/** From a process to the parent, by name. */
export interface Reports {
  listening: string;
  collected: string;
  charge: ChargeRequest;
  ended: string;
}

export type Report = { [Name in keyof Reports]: readonly [Name, Reports[Name]] }[keyof Reports];

/** From the parent to a process. */
export type Instruction =
  | readonly ["order"]
  | readonly ["charged"]
  | readonly ["deliver", conversation: string]
  | readonly ["meet", name: string, address: string];
