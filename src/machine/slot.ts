// A slot holds agents. It is a name of the current call, or `P^k.x`: role `x` of the k-th call of `P` around it.

export interface OuterSlot {
  readonly protocol: string;
  readonly distance: number;
  readonly role: string;
}

export function outerSlot(protocol: string, distance: number, role: string): string {
  return `${protocol}^${distance}.${role}`;
}

/** Undefined for a name of the current call. */
export function parseSlot(slot: string): OuterSlot | undefined {
  const caret = slot.indexOf("^");
  if (caret < 0) return undefined;
  const dot = slot.indexOf(".", caret);
  return { protocol: slot.slice(0, caret), distance: Number(slot.slice(caret + 1, dot)), role: slot.slice(dot + 1) };
}

/** What a caller, which runs `protocol`, calls a slot of its callee. The callee's own names mean nothing to it. */
export function slotOfCaller(slot: string, protocol: string): string | undefined {
  const outer = parseSlot(slot);
  if (!outer) return undefined;
  if (outer.protocol !== protocol) return slot;
  return outer.distance === 1 ? outer.role : outerSlot(protocol, outer.distance - 1, outer.role);
}
