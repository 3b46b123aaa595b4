/** Why a callee will not talk. Anyone who saw the call could forge this, so it never ends a link that is open. */
export const Refusal = { calleeKey: 1, callerKey: 2, keysNeeded: 3, noKeys: 4 } as const;
export type Refusal = (typeof Refusal)[keyof typeof Refusal];

/** What the caller's operator can do about it. */
export function explainRefusal(refusal: number, callee: string, caller: string, callerKey = ""): string {
  const [peer, own] = [JSON.stringify(callee), JSON.stringify(caller)];
  switch (refusal) {
    case Refusal.calleeKey:
      return `the agent at the address of ${peer} has another key or name; correct ${peer} in the roster of ${own}`;
    case Refusal.callerKey:
      return `${peer} does not accept this agent's key; its roster must list ${own} with ${callerKey}`;
    case Refusal.keysNeeded:
      return `${peer} talks only to agents with keys; give ${own} a key and a roster`;
    case Refusal.noKeys:
      return `${peer} runs without keys; give it a key and a roster`;
    default:
      return `${peer} has refused the call, for a reason that this release does not know`;
  }
}
