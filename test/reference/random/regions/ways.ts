// Writes chains of events that tell whoever must act next and pass by the keeper, unless the dice call for a slip.
import { unique } from "../../notation.js";
import { braces } from "../author.js";
import type { Dice } from "../dice.js";
import { keepersOn, needsOn, type Goal, type Scope } from "./scope.js";
import type { Document } from "./writer.js";

/** The messages of one file. */
export class Messages {
  private readonly dice: Dice;
  private readonly all: { readonly name: string; readonly stream: boolean }[] = [];
  private readonly reuse: number;
  private readonly streams: number;

  constructor(dice: Dice) {
    this.dice = dice;
    this.reuse = dice.one([0, 0, 0.15, 0.4, 0.8]);
    this.streams = dice.one([0, 0, 0.4, 1]);
  }

  /** An event that enters or leaves a region must not stream. */
  next(crosses = false): string {
    const { dice, all } = this;
    const mayStream = !crosses || dice.slip(0.3);
    const old = all.slice(-4).filter(({ stream }) => mayStream || !stream);
    if (old.length > 0 && dice.chance(this.reuse)) return dice.one(old).name;
    all.push({ name: `m${all.length}`, stream: mayStream && dice.chance(this.streams) });
    return all.at(-1)!.name;
  }

  declared(text: string): string {
    const used = this.all.filter(({ name }) => text.includes(` ${name} to`));
    const fields = () => (this.dice.chance(0.3) ? "(madeFor?: string)" : "");
    return used.map(({ name, stream }) => `${stream ? "stream " : ""}message ${name}${fields()}`).join("; ");
  }
}

export interface Opening {
  /** Other possible senders, who have to see the first event. */
  readonly rivals?: readonly string[];
  /** The keeper, if the first event is an interrupt. */
  readonly keeper?: string;
  /** A recipient of the first event that binds a name. */
  readonly pick?: { readonly text: string; readonly name: string };
}

export class Ways {
  private readonly dice: Dice;
  private readonly messages: Messages;
  private readonly roles: readonly string[];
  /** The one who binds names, and so can address them. */
  private readonly boss: string;
  /** How likely an event is to reach somebody who need not see it. */
  private readonly openness: number;
  private readonly forgetfulness: number;

  constructor({ dice, messages, forgetfulness }: Document, roles: readonly string[], boss: string) {
    this.forgetfulness = forgetfulness;
    this.dice = dice;
    this.messages = messages;
    this.roles = roles;
    this.boss = boss;
    this.openness = dice.one([0, 0, 0.15, 0.4]);
  }

  knows(agent: string, set: string): boolean {
    return agent === this.boss || agent === set || this.roles.includes(set);
  }

  private remembered(names: readonly string[]): readonly string[] {
    return this.forgetfulness > 0 ? this.dice.some(names, 1 - this.forgetfulness) : names;
  }

  /** `keeper` is set if the event crosses a region's edge. */
  private event(scope: Scope, sender: string, needs: readonly string[], keeper?: string, pick?: Opening["pick"]) {
    const { dice } = this;
    const parties = [...scope.singles, ...scope.groups.map(({ set }) => set), ...scope.bound.map(({ name }) => name)];
    const known = parties.filter((set) => set !== sender && this.knows(sender, set));
    const isFree = keeper === undefined || keeper === sender || dice.slip();
    let to = isFree ? dice.shuffled(unique([...needs, ...dice.some(known, this.openness)])) : [keeper];
    to = to.filter((set) => set !== sender && set !== pick?.name);
    if (dice.slip(0.5)) to = to.slice(1);
    if (to.length === 0 && !pick && dice.chance(0.75)) to = dice.shuffled(known).slice(0, 1);

    const send = (sets: readonly string[]) => `${this.messages.next(keeper !== undefined)} to ${braces(sets)}`;
    if (pick && to.length === 0) return `${sender} ${send([pick.text])}`;
    // Sends to a pick and to its group would overlap.
    if (pick) return `${sender} picks ${pick.text} and ${send([pick.name, ...to])}`;
    if (to.length === 0) return `${sender} decides d${dice.between(0, 9)}`;
    const splits = to.length > 1 && to.every((set) => this.roles.includes(set)) && dice.chance(0.25);
    return `${sender} ${splits ? `${send(to.slice(0, 1))} and ${send(to.slice(1))}` : send(to)}`;
  }

  /** The way must have at most one keeper. */
  to(scope: Scope, sender: string, goal: Goal, { rivals = [], keeper: first, pick }: Opening = {}): string {
    const { dice, boss } = this;
    const [keeper] = keepersOn(scope, goal);
    const needs = this.remembered(needsOn(scope, goal));
    const senders = [sender];
    const pass = (next: string) => {
      const isAsking = first !== undefined && senders.length === 1 && sender !== first;
      if (isAsking && next !== first && next !== sender) senders.push(first);
      if (!this.knows(senders.at(-1)!, next)) senders.push(boss);
      senders.push(next);
    };
    const relays = [...scope.singles, ...scope.bound.map(({ name }) => name)];
    for (let left = dice.one([0, 0, 0, 1, 1, 2]); left > 0; left--) pass(dice.one(relays));
    const canEnd = () => {
      const [last, isFirst] = [senders.at(-1)!, senders.length === 1];
      const told = [...needs, ...(isFirst ? [...rivals, ...(pick ? [pick.name] : [])] : [])];
      const passesBy = (one: string | undefined) =>
        one === undefined ||
        one === last ||
        (this.knows(last, one) && told.every((set) => set === last || set === one));
      const agree = !isFirst || !first || !keeper || first === keeper;
      return told.every((set) => this.knows(last, set)) && passesBy(keeper) && (!isFirst || passesBy(first)) && agree;
    };
    if (!canEnd() && !dice.slip(0.5))
      pass(keeper ?? (needs.every((set) => this.knows("", set)) ? (first ?? boss) : boss));

    const events = senders.map((name, at) => {
      const isLast = at === senders.length - 1;
      const told = [
        ...(at === 0 ? this.remembered(rivals) : []),
        ...(isLast ? needs : this.remembered([senders[at + 1]!])),
      ];
      const passesBy = (at === 0 ? first : undefined) ?? (isLast ? keeper : undefined);
      return this.event(scope, name, told, passesBy, at === 0 ? pick : undefined);
    });
    return `${events.join(" then ")} -> ${goal.name}`;
  }
}
