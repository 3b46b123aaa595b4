// The handler that leaves its choice to a handle.

// A role can be written against one copy of this module and played by another.
const OUTSIDE = Symbol.for("psc-lang/v1/outside");

/**
 * In place of a handler: the choice is made through the conversation's handle, from `begin` or `attach`.
 * It has the type of a function so that it fits wherever a handler does, but it cannot be called.
 */
export const outside: (prompt: { readonly send: unknown }) => never = Object.defineProperty(
  (): never => {
    throw new TypeError("outside cannot be called: give it in place of the whole handler");
  },
  OUTSIDE,
  { value: true },
);

export function isOutside(handler: unknown): boolean {
  return typeof handler === "function" && OUTSIDE in handler;
}
