// The difference between two versions of a record, as pieces to copy from the older and new bytes between them.
// Delta libraries index all of the older version first: fossil-delta takes 1.7 ms for three edits in 200 KB. This
// only compares the unchanged bytes, and searches near the edits.
import { copyBytes, Malformed, Reader, Writer } from "../bytes.js";

/** A shorter copy saves nothing. */
const MIN_COPY = 8;
/** A stretch is searched only if it is longer than this. */
const MIN_SEARCHED = 24;
/** Records repeat themselves, so a search goes on for a better match until it has one of this length. */
const LONG_MATCH = 4096;
/** A stretch is taken to be new once this many halvings in a row have found nothing. */
const MAX_MISSES = 3;

/** `after[start..end)` is also in `before`, `shift` bytes further on. */
interface Match {
  readonly start: number;
  readonly end: number;
  readonly shift: number;
}

/** The two lengths; then new bytes, a copy's length and its shift, any number of times; then the last new bytes. */
export function makePatch(before: Uint8Array, after: Uint8Array): Uint8Array {
  const matcher = new Matcher(before, after);
  matcher.cover(0, after.length, 0, before.length - after.length, 0);
  const writer = new Writer();
  writer.uint(before.length);
  writer.uint(after.length);
  let done = 0;
  for (const { start, end, shift } of matcher.matches) {
    writer.bytes(after.subarray(done, start));
    writer.uint(end - start);
    writer.uint(shift < 0 ? -2 * shift - 1 : 2 * shift);
    done = end;
  }
  writer.bytes(after.subarray(done));
  return writer.copy();
}

/** It checks the length of `before`, but not its content. */
export function applyPatch(before: Uint8Array, patch: Uint8Array): Uint8Array {
  const reader = new Reader(patch);
  if (reader.uint() !== before.length) throw new Malformed("a patch is for another record");
  const length = reader.uint();
  const pieces = [reader.bytes()];
  let done = pieces[0]?.length ?? 0;
  while (reader.remaining > 0) {
    const [count, shift, added] = [reader.uint(), reader.uint(), reader.bytes()];
    const start = done + (shift % 2 === 0 ? shift / 2 : -(shift + 1) / 2);
    if (start < 0 || start + count > before.length) throw new Malformed("a patch copies from outside the record");
    pieces.push(before.subarray(start, start + count), added);
    done += count + added.length;
  }
  if (done !== length) throw new Malformed("a patch has the wrong length");
  const after = new Uint8Array(length);
  done = 0;
  for (const piece of pieces) {
    copyBytes(piece, 0, piece.length, after, done);
    done += piece.length;
  }
  return after;
}

class Matcher {
  /** In order, and without overlaps. */
  readonly matches: Match[] = [];
  private readonly before: DataView;
  private readonly after: DataView;
  private readonly beforeLength: number;
  /** How many more comparisons the searches may make. This keeps the time linear. */
  private budget: number;

  constructor(before: Uint8Array, after: Uint8Array) {
    this.before = new DataView(before.buffer, before.byteOffset, before.length);
    this.after = new DataView(after.buffer, after.byteOffset, after.length);
    this.beforeLength = before.length;
    this.budget = 2 * after.length + 2 ** 23;
  }

  /** Finds the matches in `after[start..end)`. `left` and `right` are the shifts of the matches on either side. */
  cover(start: number, end: number, left: number, right: number, misses: number): void {
    const head = this.matchEnd(start, end, left);
    const from = head - start >= MIN_COPY ? head : start;
    const tail = this.matchStart(from, end, right);
    const to = end - tail >= MIN_COPY ? tail : end;
    if (from > start) this.add({ start, end: from, shift: left });
    if (to - from > MIN_SEARCHED && misses < MAX_MISSES && this.budget > 0) {
      const middle = from + Math.floor((to - from) / 2);
      const match = this.search(from, middle, to, left, right);
      if (match) {
        this.cover(from, match.start, left, match.shift, 0);
        this.add(match);
        this.cover(match.end, to, match.shift, right, 0);
      } else {
        this.cover(from, middle, left, right, misses + 1);
        this.cover(middle, to, left, right, misses + 1);
      }
    }
    if (to < end) this.add({ start: to, end, shift: right });
  }

  private add(match: Match): void {
    const { matches } = this;
    const last = matches.at(-1);
    if (last?.end === match.start && last.shift === match.shift)
      matches[matches.length - 1] = { ...last, end: match.end };
    else matches.push(match);
  }

  /** The longest match through `middle`. Shifts near `left` and `right` are tried first. */
  private search(from: number, middle: number, to: number, left: number, right: number): Match | undefined {
    const { before } = this;
    const word = this.after.getInt32(middle, true);
    const last = this.beforeLength - 4;
    const enough = Math.max(MIN_COPY, Math.min((to - from) / 4, LONG_MATCH));
    const reach = to - from + 256;
    const sides = left === right ? 2 : 4;
    let best: Match | undefined;
    let longest = MIN_COPY - 1;
    for (let distance = 0; distance < reach && longest < enough && this.budget > 0; distance++) {
      this.budget -= sides;
      for (let side = 0; side < sides; side++) {
        const shift = (side < 2 ? left : right) + (side & 1 ? -distance - 1 : distance);
        const at = middle + shift;
        if (at < 0 || at > last || before.getInt32(at, true) !== word) continue;
        const start = this.matchStart(from, middle, shift);
        const end = this.matchEnd(middle, to, shift);
        this.budget -= (end - start) / 4;
        if (end - start <= longest) continue;
        longest = end - start;
        best = { start, end, shift };
      }
    }
    return best;
  }

  /** How far the bytes from `start` match, up to `end`. */
  private matchEnd(start: number, end: number, shift: number): number {
    const { before, after } = this;
    if (start + shift < 0) return start;
    const limit = Math.min(end, this.beforeLength - shift);
    let at = start;
    while (at + 4 <= limit && after.getInt32(at, true) === before.getInt32(at + shift, true)) at += 4;
    while (at < limit && after.getUint8(at) === before.getUint8(at + shift)) at++;
    return at;
  }

  /** From where the bytes before `end` match, down to `start`. */
  private matchStart(start: number, end: number, shift: number): number {
    const { before, after } = this;
    if (end + shift > this.beforeLength) return end;
    const limit = Math.max(start, 0 - shift);
    let at = end;
    while (at - 4 >= limit && after.getInt32(at - 4, true) === before.getInt32(at - 4 + shift, true)) at -= 4;
    while (at > limit && after.getUint8(at - 1) === before.getUint8(at - 1 + shift)) at--;
    return at;
  }
}
