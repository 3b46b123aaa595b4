// Writes the events of one protocol so that whoever must act next is told, unless the dice call for a slip.
import { unique } from "../notation.js";
import type { Dice } from "./dice.js";

export interface Signature {
  readonly name: string;
  readonly singles: readonly string[];
  readonly groups: readonly { readonly name: string; readonly size: number }[];
  readonly finals: readonly string[];
}

/** What the protocols of one file share. */
export interface Draft {
  readonly dice: Dice;
  readonly features: { readonly calls?: boolean; readonly groups?: boolean };
  /** The first is the one to start. In each, the first role sends first, and the last event reaches every role. */
  readonly signatures: readonly Signature[];
  readonly messages: string[];
  /** How likely an event is to reach somebody who need not see it. */
  readonly openness: number;
  /** How likely a message is to be one that is already in use. */
  readonly reuse: number;
  /** How likely a sender is to keep a choice to itself, even the choice to end. */
  readonly secrecy: number;
}

/** A state or final, and who has to be in any event that leads there. */
export interface Goal {
  readonly name: string;
  readonly needs: readonly string[];
}

export interface Audience {
  /** Other possible senders, who have to see the first event. */
  readonly rivals?: readonly string[];
  /** Who may be told at all. */
  readonly among?: readonly string[] | undefined;
}

export function braces(names: readonly string[]): string {
  return names.length === 1 ? names[0]! : `{${names.join(", ")}}`;
}

export function block(head: string, lines: readonly string[]): string {
  return [`${head} {`, ...lines.map((line) => line.replaceAll(/^/gm, "  ")), "}"].join("\n");
}

export class Author {
  readonly draft: Draft;
  readonly dice: Dice;
  readonly signature: Signature;
  readonly parties: readonly string[];
  readonly finals: readonly Goal[];
  /** The top-level states that were added along the way. */
  readonly extraStates: string[] = [];

  constructor(draft: Draft, signature: Signature) {
    this.draft = draft;
    this.dice = draft.dice;
    this.signature = signature;
    this.parties = [...signature.singles, ...signature.groups.map((group) => group.name)];
    this.finals = signature.finals.map((name) => ({ name, needs: this.parties }));
  }

  isGroup(name: string): boolean {
    return this.signature.groups.some((group) => group.name === name);
  }

  message(): string {
    const { messages, reuse } = this.draft;
    if (messages.length > 0 && this.dice.chance(reuse)) return this.dice.one(messages.slice(-4));
    messages.push(`m${messages.length}`);
    return messages.at(-1)!;
  }

  timer(): string {
    return `after ${this.dice.one(["5s", "5s", "1m"])}: `;
  }

  /** Adds a state and gives its name. */
  state(...lines: string[]): string {
    const name = `T${this.extraStates.length}`;
    this.extraStates.push(block(`state ${name}`, lines));
    return name;
  }

  /** An event that reaches `needs`. A group as the sender means any member of it. */
  event(sender: string, needs: readonly string[], among: readonly string[] = this.parties): string {
    const { dice } = this;
    const any = this.isGroup(sender);
    const others = (names: readonly string[]) => unique(names).filter((name) => any || name !== sender);
    const bystanders = dice.some(dice.slip(2) ? this.parties : among, this.draft.openness);
    let to = dice.shuffled(others([...needs, ...bystanders, sender]));
    if (dice.slip()) to = dice.chance(0.3) ? [] : to.slice(1);
    if (to.length === 0 && dice.chance(0.6)) to = dice.shuffled(others(among)).slice(0, 1);

    const cut = to.length > 1 && dice.chance(0.2) ? dice.between(1, to.length - 1) : 0;
    const sends = [to.slice(0, cut), to.slice(dice.slip(2) ? 0 : cut)].filter((names) => names.length > 0);
    const acts = sends.map((names) => `${this.message()} to ${braces(names)}`);
    if (acts.length === 0 || dice.chance(0.05)) acts.push(`decides d${dice.between(0, 3)}`);
    return `${any ? `any a in ${sender}` : sender} ${dice.shuffled(acts).join(" and ")}`;
  }

  transition(sender: string, goal: Goal, { rivals = [], among = this.parties }: Audience = {}): string {
    const alone = rivals.every((name) => name === sender) && !this.isGroup(sender);
    const needless = this.finals.includes(goal) || goal.needs.every((name) => name === sender);
    if (alone && needless && this.dice.chance(this.draft.secrecy))
      return `${sender} decides to${goal.name} -> ${goal.name}`;
    const relays = this.signature.singles.filter((name) => among.includes(name));
    const length = relays.length > 0 ? this.dice.one([0, 0, 0, 0, 1, 1, 2]) : 0;
    const senders = [sender, ...Array.from({ length }, () => this.dice.one(relays))];
    // Now and then a final is not announced to all, which is right if the rest can tell that their part is over.
    const quiet = this.finals.includes(goal) && (this.dice.chance(0.08) || this.dice.slip(2));
    const last = quiet ? this.dice.some(goal.needs, 0.4) : goal.needs;
    const events = senders.map((name, i) =>
      this.event(name, [...(i === 0 ? rivals : []), ...(i < length ? [senders[i + 1]!] : last)], among),
    );
    return `${events.join(" then ")} -> ${goal.name}`;
  }

  /** The goal itself if all whom it needs are involved, or else a new state in which `sender` tells them. */
  reach(goal: Goal, sender: string, involved: readonly string[] = [sender]): string {
    if (goal.needs.every((name) => involved.includes(name)) || this.dice.slip(2)) return goal.name;
    return this.state(this.transition(sender, goal));
  }
}
