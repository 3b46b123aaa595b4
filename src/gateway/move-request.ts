/** A move as a program asks for it. */
export interface MoveRequest {
  readonly name: string;
  readonly arguments: readonly unknown[];
  readonly version: number | undefined;
  readonly member: string | undefined;
  readonly handler: string | undefined;
}
