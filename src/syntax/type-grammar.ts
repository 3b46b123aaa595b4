import { BlockParser } from "./block-parser.js";
import { streamAfterMessage, streamWithoutMessage, unionOfOthers } from "./misuse.js";
import { Integer, Invalid, Name, Text, isStream } from "./tokens.js";
import type * as tree from "./tree.js";

const primitives = ["string", "bool", "float", "bytes", "json"] as const;

/** Types and messages. */
export abstract class TypeGrammar extends BlockParser {
  protected readonly typeDeclaration = this.RULE("typeDeclaration", (): tree.TypeDeclaration => {
    const first = this.take("type");
    const name = this.name("the name of a type");
    this.take("=");
    const type = this.sub(this.type);
    return { name, type, doc: first.doc, span: this.from(first) };
  });

  protected readonly message = this.RULE("message", (): tree.Message => {
    const first = this.peek();
    const stream = this.OPTION1(() => this.take(Name)) !== undefined;
    this.ACTION(() => {
      if (stream && !this.at("message")) this.refuse(first, streamWithoutMessage);
    });
    this.take("message");
    const name = this.word("the name of a message");
    this.ACTION(() => {
      const next = this.peek();
      if (
        isStream(this.peek(0)) &&
        next.tokenType === Name &&
        !next.startsLine &&
        !this.atMessage() &&
        !this.atEndless("state")
      )
        this.refuse(this.peek(0), streamAfterMessage(next));
    });
    const fields = this.OPTION(() => {
      this.take("(");
      const list = this.at(")") ? [] : this.commaSeparated(() => this.sub(this.field));
      this.take(")", "`,` or `)`");
      return list;
    });
    return { name, stream, fields: fields ?? [], doc: first.doc, span: this.from(first) };
  });

  /** `stream m to …` is a transition that is out of place, whose sender is called `stream`. */
  protected atMessage(): boolean {
    return this.at("message") || (isStream(this.peek()) && (this.at("message", 2) || !this.at("to", 3)));
  }

  private readonly field = this.RULE("field", (): tree.Field => {
    const first = this.peek();
    const name = this.word("the name of a field");
    const optional = this.OPTION(() => this.take("?")) !== undefined;
    this.take(":", "`:` and the type of the field");
    const type = this.sub(this.type);
    return { name, optional, type, doc: first.doc, span: this.from(first) };
  });

  private readonly type = this.RULE("type", (): tree.Type => {
    const first = this.peek();
    if (first.tokenType === Integer && this.at("|", 2)) this.refuse(this.peek(2), unionOfOthers(first, this.peek(3)));
    let type = this.OR<tree.Type>({
      ERR_MSG: "a type",
      DEF: [
        ...primitives.map((kind) => ({ ALT: () => ({ kind, span: this.from(this.take(kind)) }) })),
        { ALT: () => this.sub(this.integer) },
        { ALT: () => ({ kind: "named", name: this.name("a type"), span: this.from(first) }) },
        { ALT: () => this.nested(() => this.sub(this.record)) },
        { ALT: () => this.sub(this.enumeration) },
      ],
    });
    this.MANY(() => {
      const open = this.take("[");
      const close = this.take("]");
      if (type.kind === "enum") {
        this.log.report(open.startOffset, close.end, {
          message: "`[]` cannot follow a choice of texts.",
          help: 'Name the choice, as in `type Colour = "red" | "green"`, and write `Colour[]`.',
        });
      }
      type = this.above([type], { kind: "list", of: type, span: this.from(first) });
    });
    if (this.at("|")) this.refuse(this.peek(), unionOfOthers(first, this.peek(2)));
    return type;
  });

  private readonly integer = this.RULE("integer", (): tree.Type => {
    const first = this.take("int");
    const range = this.OPTION(() => this.sub(this.range));
    return { kind: "int", min: range?.min, max: range?.max, span: this.from(first) };
  });

  private readonly range = this.RULE("range", () => {
    this.take("(");
    const min = this.OPTION(() => this.signed(2));
    this.take("..");
    const max = this.OPTION1(() => this.signed(3));
    this.take(")");
    return { min, max };
  });

  private readonly record = this.RULE("record", (): tree.Type => {
    const first = this.take("{");
    const fields = this.at("}") ? [] : this.commaSeparated(() => this.sub(this.field));
    this.take("}", "`,` or `}`");
    const types = fields.map((field) => field.type);
    return this.above(types, { kind: "record", fields, span: this.from(first) });
  });

  private readonly enumeration = this.RULE("enumeration", (): tree.Type => {
    const first = this.peek();
    const values = [this.word("text in double quotes", Text)];
    this.MANY(() => {
      const bar = this.take("|");
      const next = this.peek();
      if (!this.RECORDING_PHASE && next.tokenType !== Text && next.tokenType !== Invalid)
        this.refuse(bar, unionOfOthers(first, next));
      values.push(this.word("text in double quotes", Text));
    });
    return { kind: "enum", values, span: this.from(first) };
  });

  private signed(occurrence: number): number {
    const minus = this.option(occurrence, () => this.take("-"));
    const size = this.number();
    // Not `-size`, which would make a negative zero.
    return minus ? 0 - size : size;
  }

  protected number(expected?: string): number {
    return parseInt(this.take(Integer, expected).image, 10);
  }
}
