// The notation of docs/wire-format.md. Nothing in this folder may import from src/ or follow a change there.

export class Reader {
  private at = 0;

  constructor(private readonly buffer: Buffer) {}

  get left() {
    return this.buffer.length - this.at;
  }

  raw(length: number) {
    if (length > this.left) throw new RangeError(`${this.buffer.toString("hex")} ends too soon`);
    return this.buffer.subarray(this.at, (this.at += length));
  }

  u8 = () => this.raw(1).readUInt8();
  u32 = () => this.raw(4).readUInt32LE();
  u48 = () => this.raw(6).readUIntLE(0, 6);
  bytes = () => this.raw(this.uint());
  string = () => this.bytes().toString();
  rest = () => this.raw(this.left);

  uint(): number {
    const byte = this.u8();
    return byte < 128 ? byte : byte - 128 + 128 * this.uint();
  }

  list<Item>(item: () => Item) {
    return Array.from({ length: this.uint() }, item);
  }
}

export const join = (...parts: Buffer[]) => Buffer.concat(parts);
export const u8 = (value: number) => Buffer.of(value);
export const bytes = (value: Buffer) => join(uint(value.length), value);
export const string = (value: string) => bytes(Buffer.from(value));

export function uint(value: number): Buffer {
  return value < 128 ? u8(value) : join(u8(128 + (value % 128)), uint(Math.floor(value / 128)));
}

export function u48(value: number) {
  const buffer = Buffer.alloc(6);
  buffer.writeUIntLE(value, 0, 6);
  return buffer;
}
