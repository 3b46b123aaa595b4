// Random values that no run repeats, from what every host has. A page that is not a secure context has no `randomUUID`.

export function fillRandom(bytes: Uint8Array): void {
  // The DOM's types take no view that may be of a shared buffer.
  bytes.set(crypto.getRandomValues(new Uint8Array(bytes.length)));
}

/** 128 bits, written as a UUID is. */
export function randomId(): string {
  const digits = Array.from(crypto.getRandomValues(new Uint8Array(32)), (byte) => (byte & 15).toString(16)).join("");
  return digits.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}
