/** Draws a number from 0 up to, but not including, 1. */
export type Random = () => number;

/** The same numbers for the same seed, from the sfc32 generator. Not for secrets. */
export function seeded(seed: number): Random {
  const bits = new DataView(new ArrayBuffer(8));
  bits.setFloat64(0, seed);
  let a = 0x9e3779b9 | 0;
  let b = bits.getInt32(0);
  let c = bits.getInt32(4);
  let counter = 1;
  const next = (): number => {
    const result = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return (result >>> 0) / 2 ** 32;
  };
  // Neighbouring seeds start in neighbouring states, which take some rounds to drift apart.
  for (let i = 0; i < 20; i++) next();
  return next;
}
