// Writes a protocol as people do: the messages that its business needs, with no regard to who saw the event before.
import { unique } from "../notation.js";
import { block, braces } from "./author.js";
import type { Dice } from "./dice.js";

interface Features {
  readonly calls?: boolean;
  readonly groups?: boolean;
  readonly endless?: boolean;
}

interface Signature {
  readonly name: string;
  readonly singles: readonly string[];
  /** At most one, of at least one member. */
  readonly groups: readonly string[];
  /** Once it is written, only those that it uses. */
  finals: readonly string[];
}

/** What the protocols of one file share. */
interface Document {
  readonly dice: Dice;
  readonly features: Features;
  readonly messages: string[];
  /** How likely a message is to be one that is already in use. */
  readonly reuse: number;
  readonly signatures: Signature[];
  readonly finished: Map<Signature, string>;
}

/** What a point of a protocol can use. */
interface Scope extends Pick<Signature, "singles" | "groups"> {
  /** Single agents that an event has named. */
  readonly bound: readonly string[];
  /** Groups that an event or an `each` has named, which may be empty. */
  readonly parts: readonly string[];
  /** By bound name, who was there when it was bound. No notice can tell the others. */
  readonly witnesses: Readonly<Record<string, readonly string[]>>;
  /** The states to which it can go back. */
  readonly earlier: readonly string[];
  /** Where it goes once its steps are written. */
  readonly goal: string;
  /** The list that takes its states. */
  readonly siblings: string[];
  /** On the main way to a final, which must not rest on a recursion. */
  readonly main: boolean;
  readonly depth: number;
  /** A parent's event, which a child may override. */
  readonly inherited?: string | undefined;
}

/** A second protocol, which begins by calling what the first does, and has other agents to tell. */
const SECOND = "O";

function withName(scope: Scope, name: string, kind: "bound" | "parts", witness: string): Scope {
  return { ...scope, [kind]: unique([...scope[kind], name]), witnesses: { ...scope.witnesses, [name]: [witness] } };
}

class Writer {
  private readonly document: Document;
  private readonly dice: Dice;
  private readonly signature: Signature;
  private readonly top: string[] = [];
  private count = 0;

  constructor(document: Document, signature: Signature) {
    this.document = document;
    this.dice = document.dice;
    this.signature = signature;
  }

  protocol(keyword: string, steps: number): string {
    const { dice, top } = this;
    const { name, singles, groups, finals } = this.signature;
    const start = {
      singles,
      groups,
      bound: [],
      parts: [],
      witnesses: {},
      earlier: [],
      goal: finals[0]!,
      main: true,
      depth: 0,
    };
    this.states({ ...start, siblings: top }, steps);
    this.signature.finals = finals.filter((final) => top.some((state) => state.includes(`-> ${final}`)));
    const service = (role: string) =>
      keyword === "protocol" && role !== singles[0] && dice.chance(0.1) ? "service " : "";
    const roles = [
      ...singles.map((role) => service(role) + role),
      ...groups.map((role) => `${service(role)}${role}[1..]`),
    ];
    return block(`${keyword} ${name}(${roles.join(", ")})`, [
      `initial ${top[0]}`,
      ...top.slice(1),
      `final ${this.signature.finals.join(", ")}`,
    ]);
  }

  private get isFirst(): boolean {
    return this.signature === this.document.signatures[0];
  }

  /** Writes that many states, one after the other, and gives the name of the first. */
  private states(before: Scope, steps: number): string {
    if (steps <= 0) return before.goal;
    const { dice } = this;
    const { calls, groups } = this.document.features;
    const name = `S${this.count++}`;
    const index = before.siblings.push("") - 1;
    const scope = { ...before, earlier: [...before.earlier, name] };
    const head = `state ${name}`;
    const write = (): string => {
      const calling = this.signature.name === SECOND && name === "S0" ? 1 : scope.earlier.length === 2 ? 0.6 : 0.2;
      if (calls && scope.singles.length > 1 && dice.chance(calling)) return block(head, [this.call(scope, steps)]);
      if (groups && scope.groups.length > 0 && dice.chance(0.25)) return block(head, [this.each(scope, steps)]);
      if (scope.depth < 2 && this.count < (this.isFirst ? 8 : 2) && dice.chance(scope.depth === 0 ? 0.2 : 0.3))
        return this.parent(head, scope, steps);
      return block(head, this.choice(scope, steps));
    };
    before.siblings[index] = write();
    return name;
  }

  private message(fresh = false): string {
    const { messages, reuse } = this.document;
    if (!fresh && messages.length > 0 && this.dice.chance(reuse)) return this.dice.one(messages.slice(-4));
    return messages[messages.push(`m${messages.length}`) - 1]!;
  }

  private sender({ singles, bound }: Scope): string {
    return this.dice.one(bound.length > 0 && this.dice.chance(0.4) ? bound : singles);
  }

  private known(scope: Scope, names: readonly string[], agent: string): string[] {
    return names.filter((name) => name !== agent && (scope.witnesses[name]!.includes(agent) || this.dice.slip()));
  }

  private event(scope: Scope, sender = this.sender(scope), fresh = false): string {
    const { dice } = this;
    const others = dice.shuffled([...scope.singles, ...scope.groups].filter((name) => name !== sender));
    const named = this.known(scope, [...scope.bound, ...scope.parts], sender);
    if (others.length === 0 || dice.chance(0.06))
      return `${sender} decides d${fresh ? this.count++ : dice.between(0, 1)}`;
    const send = (to: string) => `${this.message(fresh)} to ${to}`;
    if (named.length > 0 && dice.chance(0.6)) return `${sender} ${send(dice.one(named))}`;
    if (others.length > 1 && dice.chance(0.1)) return `${sender} ${send(others[0]!)} and ${send(others[1]!)}`;
    return `${sender} ${send(braces(others.slice(0, dice.chance(0.15) ? 2 : 1)))}`;
  }

  private onward(scope: Scope): string {
    return Array.from({ length: this.dice.one([0, 0, 0, 1, 1, 2]) }, () => ` then ${this.event(scope)}`).join("");
  }

  /** An event that binds a name, and the scope after it. */
  private binding(scope: Scope, sender: string): [string, Scope] {
    const { dice } = this;
    const [group] = scope.groups;
    const single = (name: string) => withName(scope, name, "bound", sender);
    const message = this.message();
    if (dice.chance(0.3)) return [`any v in ${group} ${message} to ${sender}`, single("v")];
    if (dice.chance(0.7)) return [`${sender} ${message} to one w in ${group}`, single("w")];
    return [`${sender} ${message} to some T[1..] in ${group}`, withName(scope, "T", "parts", sender)];
  }

  /** Where a lesser branch leads: to a final, back, on to `next`, or through a state more. */
  private aside(scope: Scope, next: string | undefined): string {
    const { dice } = this;
    const final = dice.one(this.signature.finals);
    if (this.document.features.endless && dice.chance(0.2)) return this.endless(scope);
    if (this.count < (this.isFirst ? 6 : 3) && dice.chance(0.3))
      return this.states({ ...scope, goal: next ?? final, main: false }, 1);
    return dice.one([final, final, dice.one(scope.earlier), next ?? final]);
  }

  private endless(scope: Scope): string {
    const { dice } = this;
    const name = `S${this.count++}`;
    const lines = [`${this.event(scope)}${this.onward(scope)} -> ${name}`];
    if (dice.chance(0.3))
      lines.push(`${this.event(scope, undefined, true)} -> ${dice.chance(0.3) ? this.signature.finals[0] : name}`);
    this.top.push(block(`${dice.chance(0.85) ? "endless " : ""}state ${name}`, lines));
    return name;
  }

  private choice(scope: Scope, steps: number): string[] {
    const { dice } = this;
    const binds = scope.groups.length > 0 && dice.chance(0.35);
    const chooser = binds ? dice.one(scope.singles) : this.sender(scope);
    const [first, after] = binds ? this.binding(scope, chooser) : [this.event(scope, chooser), scope];
    const rest = this.onward(after);
    const next = this.states(after, steps - 1);
    const firsts = [first];
    const other = (sender: string): string => {
      const event = scope.inherited && dice.chance(0.15) ? scope.inherited : this.event(scope, sender);
      firsts.push(firsts.includes(event) ? this.event(scope, sender, true) : event);
      return `${firsts.at(-1)}${this.onward(scope)} -> ${this.aside(scope, binds ? undefined : next)}`;
    };
    const line = `${first}${rest} -> ${next}`;
    const counted = [...scope.groups, ...this.known(scope, scope.parts, chooser)];
    if (counted.length > 0 && !first.startsWith("any") && dice.chance(0.2))
      return [`when count(${dice.one(counted)}) >= ${dice.between(1, 2)}: ${line}`, `otherwise: ${other(chooser)}`];
    const lines = [line];
    for (let left = dice.one([0, 0, 1, 1, 1, 2]); left > 0; left--)
      lines.push(
        (left === 1 && dice.chance(0.2) ? "after 5s: " : "") + other(dice.chance(0.7) ? chooser : this.sender(scope)),
      );
    return lines;
  }

  private parent(head: string, scope: Scope, steps: number): string {
    const { dice } = this;
    const goal = this.states(scope, steps - 1);
    const isPrivate = scope.singles.length > 2 && dice.chance(0.5);
    const singles = isPrivate
      ? dice.shuffled(scope.singles).slice(dice.between(1, scope.singles.length - 2))
      : scope.singles;
    const groups = isPrivate && dice.chance(0.5) ? [] : scope.groups;
    const within = isPrivate ? { ...scope, singles, groups, bound: [], parts: [] } : scope;
    // Someone who is left out may want to cancel, which no notice can mend.
    const sender = dice.one(dice.chance(0.5) ? scope.singles : singles);
    const inherited = !isPrivate || dice.chance(0.4) ? this.event(within, sender, true) : undefined;
    const siblings: string[] = [];
    this.states({ ...within, goal, siblings, inherited, depth: scope.depth + 1 }, dice.between(1, 3));
    const own = inherited ? [`${dice.chance(0.4) ? "after 1m: " : ""}${inherited} -> ${this.aside(scope, goal)}`] : [];
    const among = isPrivate ? ` among {${[...singles, ...groups].join(", ")}}` : "";
    return block(head + among, [...own, `initial ${siblings[0]}`, ...siblings.slice(1)]);
  }

  /** A protocol with that many roles, new or old. Off the main way it may be one that is still being written. */
  private callee(singles: number, groups: number, main: boolean): Signature {
    const { dice, document } = this;
    const { signatures, finished } = document;
    const old = signatures.filter(
      (one) => one.singles.length === singles && one.groups.length === groups && (!main || finished.has(one)),
    );
    if (old.length > 0 && (signatures.length > 2 || dice.chance(0.8))) return dice.one(old);
    const signature = {
      name: `Q${signatures.length}`,
      singles: ["X", "Y", "Z"].slice(0, singles),
      groups: ["Zs"].slice(0, groups),
      finals: ["Done", "Failed"].slice(0, dice.between(1, 2)),
    };
    signatures.push(signature);
    const features = { ...document.features, calls: document.features.calls && signatures.length < 3 };
    finished.set(
      signature,
      new Writer({ ...document, features }, signature).protocol("subprotocol", dice.between(1, 2)),
    );
    return signature;
  }

  private call(scope: Scope, steps: number): string {
    const { dice, signature } = this;
    const agents = dice.shuffled(scope.singles);
    const invoke = ({ name }: Signature, given: readonly string[]) => `${name}(${given.join(", ")})`;
    const lines = (first: string, hasOthers: boolean) => {
      const next = this.states(scope, steps - 1);
      // A way straight back could go round with no event.
      const other = () => this.aside({ ...scope, earlier: [next] }, next);
      return hasOthers && dice.chance(0.6) ? [`${first} -> ${next}`, `_ -> ${other()}`] : [`_ -> ${next}`];
    };
    if (this.document.features.groups && agents.length > 2 && dice.chance(0.3)) {
      const invokes = [1, 2].map((at) => invoke(this.callee(2, 0, true), dice.shuffled([agents[0]!, agents[at]!])));
      return block(`call ${invokes.join(" and ")}`, lines("(Done, _)", true));
    }
    const recurses =
      !scope.main && scope.depth === 0 && scope.groups.length === signature.groups.length && dice.chance(0.5);
    const groups = recurses || dice.chance(0.4) ? scope.groups : [];
    const fits = ({ singles, groups: own }: Signature) =>
      singles.length <= agents.length && own.length === groups.length;
    const shared = signature.name === SECOND ? [...this.document.finished.keys()].find(fits) : undefined;
    const count = groups.length > 0 ? dice.between(1, 2) : dice.between(2, Math.min(3, agents.length));
    const callee = recurses ? signature : (shared ?? this.callee(count, groups.length, scope.main));
    const given = agents.slice(0, callee.singles.length);
    if (!recurses && groups.length === 0 && scope.bound.length > 0 && dice.chance(0.6))
      given[dice.between(0, given.length - 1)] = dice.one(scope.bound);
    return block(`call ${invoke(callee, [...given, ...groups])}`, lines("Done", callee.finals.length > 1));
  }

  private each(scope: Scope, steps: number): string {
    const { dice } = this;
    const hub = dice.one(scope.singles);
    // Only here is it sure that nothing written elsewhere addresses a member that was dropped.
    const within = this.isFirst && scope.main && scope.depth === 0 && dice.chance(0.35);
    const group =
      !within && this.known(scope, scope.parts, hub).includes("T") && dice.chance(0.5) ? "T" : scope.groups[0]!;
    const [down, up] = [() => `${hub} ${this.message(true)} to m`, () => `m ${this.message(true)} to ${hub}`];
    const dialogue = dice.one([
      () => [block(`${down()} then`, [`${up()} into Yes`, up()])],
      () => [block(`${down()} then`, [`${up()} into Yes`, dice.one([`after 5s: ${down()}`, "m decides d0"])])],
      () => [`${up()} into Yes`, ...(dice.chance(0.5) ? [up()] : [])],
      () => [`${down()} into Yes`, `${hub} decides d0`],
      () => [block(`call ${this.callee(2, 0, true).name}(${dice.shuffled([hub, "m"]).join(", ")})`, ["Done into Yes"])],
    ])();
    const after = withName(
      within ? { ...scope, groups: [], bound: [], parts: [], earlier: [] } : scope,
      "Yes",
      "parts",
      hub,
    );
    const head = `each m in ${group} with ${hub}${within ? " within 10s" : ""}`;
    return `${block(head, dialogue)} -> ${this.states(after, steps - 1)}`;
  }
}

export function businesslikeSpec(dice: Dice, features: Features): string {
  const root = {
    name: "P",
    singles: ["A", "B", "C", "D", "E"].slice(
      0,
      dice.one(features.groups ? [2, 2, 3] : features.calls ? [3, 3, 4] : [2, 3, 3, 4, 4, 5]),
    ),
    groups: features.groups ? ["G"] : [],
    finals: ["Done", "Failed"].slice(0, dice.between(1, 2)),
  };
  const reuse = dice.one([0, 0, 0.2, 0.5]);
  const document: Document = { dice, features, messages: [], reuse, signatures: [root], finished: new Map() };
  const steps = dice.between(2, features.groups || features.calls ? 3 : 5);
  const protocols = [new Writer(document, root).protocol("protocol", steps)];
  if (features.calls && document.finished.size > 0 && dice.chance(0.4))
    protocols.push(new Writer(document, { ...root, name: SECOND }).protocol("protocol", 2));
  const text = [...protocols, ...document.finished.values()].join("\n\n");
  const messages = document.messages.filter((name) => text.includes(` ${name} to`));
  return `${messages.map((name) => `message ${name}${dice.chance(0.3) ? "(madeFor?: string)" : ""}`).join("; ")}\n\n${text}\n`;
}
