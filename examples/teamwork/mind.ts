import type { Character } from "./crew.js";

/** What one agent knows. It is the data of the conversation, and of every call in it. */
export interface Mind extends Character {
  /** What it argues for when it leads. */
  claim: string;
  /** What the team has last agreed on. */
  belief: string;
  /** The action that it has committed to. */
  action: string;
  /** Who is to do each task. Only the initiator, which has the profiles, can work this out. */
  owners: ReadonlyMap<string, string>;
  readonly dissenters: Set<string>;
  readonly note: (line: string) => void;
}

export function newMind(character: Character, note: Mind["note"] = () => {}): Mind {
  return { ...character, claim: "", belief: "", action: "", owners: new Map(), dissenters: new Set(), note };
}

export const sameMind = (mind: Mind): Mind => mind;

export function writePlan(owners: Mind["owners"]): string {
  return [...owners].map(([task, owner]) => `${owner} will ${task}`).join(", ");
}

export function shareOf(plan: string, member: string): string {
  const prefix = `${member} will `;
  const shares = plan.split(", ").filter((share) => share.startsWith(prefix));
  return shares.map((share) => share.slice(prefix.length)).join(" and ");
}
