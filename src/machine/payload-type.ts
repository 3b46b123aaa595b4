/** The type of a payload or of one of its fields, as data. */
export type PayloadType =
  | "string"
  | "bool"
  | "float"
  | "bytes"
  | "json"
  | "int"
  | { readonly int: { readonly min?: number; readonly max?: number } }
  | { readonly oneOf: readonly string[] }
  | { readonly list: PayloadType }
  | { readonly fields: readonly PayloadField[] }
  /** A declared type. It is a function because types can be recursive. */
  | (() => PayloadType);

export interface PayloadField {
  readonly name: string;
  readonly type: PayloadType;
  readonly optional?: boolean;
}
