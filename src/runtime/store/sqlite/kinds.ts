// Rows refer to their kind by number, since it is long and many share it.
import { kindText, type Kind } from "../store.js";
import type { Connection } from "./connection.js";
import { parse } from "./format.js";

/** Stands for a kind that cannot be read. No role has it. */
export const UNREADABLE_KIND: Kind = { protocol: "", role: "", fingerprint: "", layout: "", opened: false };

export class Kinds {
  private readonly connection: Connection;
  private readonly numbers = new Map<string, number>();
  private readonly kinds = new Map<number, Kind>();

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** Undefined if no row has ever had it. */
  find(kind: Kind): number | undefined {
    const text = kindText(kind);
    const number = this.numbers.get(text) ?? this.connection.number("SELECT number FROM kinds WHERE kind = ?", [text]);
    if (number !== undefined) this.numbers.set(text, number);
    return number;
  }

  add(kind: Kind): number | undefined {
    const known = this.find(kind);
    if (known !== undefined) return known;
    this.connection.run("INSERT INTO kinds (kind) VALUES (?)", [kindText(kind)]);
    return this.find(kind);
  }

  get(number: number): Kind {
    const known = this.kinds.get(number);
    if (known) return known;
    const [row] = this.connection.all<[Buffer]>("SELECT CAST(kind AS BLOB) FROM kinds WHERE number = ?", [number]);
    const fields = parse(String(row?.[0]));
    if (!Array.isArray(fields) || fields.length !== 5) return UNREADABLE_KIND;
    const [protocol = "", role = "", fingerprint = "", layout = ""] = fields.map(String);
    const kind = { protocol, role, fingerprint, layout, opened: fields[4] === true };
    this.kinds.set(number, kind);
    return kind;
  }

  /** After a rollback, which may have undone an `add`. */
  forget(): void {
    this.numbers.clear();
    this.kinds.clear();
  }
}
