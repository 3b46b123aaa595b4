// A property cannot name one member of a group, so worlds that differ only in which member is which are one state.
import type { Protocol } from "../../joint/model.js";
import { listOf, only, unionOf, type Agents, type Names } from "../../joint/run/agents.js";
import { Numbering } from "../explicit/graph.js";
import type { Frame } from "./frames.js";
import { keyName } from "./network.js";
import type { Question } from "./question.js";
import { floorKey, type Thread } from "./threads.js";
import type { World } from "./world.js";

export class Symmetry {
  private readonly casts = new Map<Names, Groups>();

  constructor(
    /** The groups whose members are interchangeable. */
    private readonly roles: readonly string[],
    private readonly question: Question,
  ) {}

  /** Undefined if the cast has no two such members. */
  of(world: World): Portrait | undefined {
    const { cast } = world;
    let groups = this.casts.get(cast);
    if (!groups)
      this.casts.set(
        cast,
        (groups = new Groups(this.roles.map((role) => (cast.get(role) ?? 0n) & ~this.question.viewing))),
      );
    return groups.members === 0n ? undefined : new Portrait(world, groups, this.question);
  }
}

/** A frame and its callers, with the sets that hold only a part of a group taken out. */
interface Outline {
  readonly number: number;
  readonly sets: readonly Agents[];
}

/** The interchangeable members of one cast. */
class Groups {
  readonly members: Agents;
  readonly lists: readonly (readonly number[])[];
  private readonly sets: readonly Agents[];
  private readonly outlines = new Map<Frame, Outline>();
  private readonly shapes = new Numbering<undefined>();
  private readonly protocols = new Map<Protocol, number>();

  constructor(sets: readonly Agents[]) {
    this.sets = sets.filter((group) => listOf(group).length > 1);
    this.members = unionOf(this.sets);
    this.lists = this.sets.map(listOf);
  }

  isWhole(agents: Agents): boolean {
    return this.sets.every((group) => (agents & group) === 0n || (agents & group) === group);
  }

  outlineOf(frame: Frame): Outline {
    const known = this.outlines.get(frame);
    if (known) return known;
    const { node, names, caller, forgotten, inside } = frame;
    const outer = caller && this.outlineOf(caller);
    const sets = [...(outer?.sets ?? [])];
    const values = [...names.values()].map((agents) => {
      if (this.isWhole(agents)) return agents;
      return `#${sets.includes(agents) ? sets.indexOf(agents) : sets.push(agents) - 1}`;
    });
    if (!this.protocols.has(node.protocol)) this.protocols.set(node.protocol, this.protocols.size);
    const shape = [outer?.number, this.protocols.get(node.protocol), node.index, forgotten && inside, ...values];
    const outline = { number: this.shapes.of(shape.join(), undefined), sets };
    this.outlines.set(frame, outline);
    return outline;
  }
}

/**
 * A world, written without naming any member. All that concerns one member is put in that member's own text, so members
 * with equal texts can change places. Within the text of the member `own`, sets are written relative to it.
 */
export class Portrait {
  /** By member. */
  private readonly texts: string[] = [];
  /** The sets that hold only a part of a group. Each member's text says which it is in. */
  private readonly sets: Agents[] = [];
  private readonly labels: string[] = [];
  private readonly paths: Map<string, { text: string; own: Agents }> | undefined;
  private shape: string;

  constructor(
    { thread, marks, network, entries }: World,
    private readonly groups: Groups,
    question: Question,
  ) {
    this.paths = network.length + entries.length > 0 ? new Map() : undefined;
    const { common, receivers } = question.divide(marks);
    this.shape = `${thread && this.thread(thread, 0n, "", "")} ${common} ${receivers.map((agents) => this.set(agents, 0n)).join()}`;
    for (const one of network) {
      const { kind, from, to, blocks, sight, marks: sets, passes, reply, audience } = one;
      const path = blocks === undefined ? undefined : this.paths?.get(blocks);
      const own = path?.own || groups.members & only(to) || groups.members & only(from);
      const ends = [from, to].map((agent) => this.set(only(agent), own)).join(">");
      const name = `${keyName(one)} ${audience && this.set(audience, own)}`;
      this.add(
        own,
        `|${kind} ${ends} ${path?.text} ${sight} ${sets >> BigInt(to)} ${name} ${passes} ${reply} ${!one.enters}`,
      );
    }
    // Members and stops are not written, so a model that has them does without symmetry.
    for (const { path, guarded } of entries) {
      const { text, own = 0n } = this.paths?.get(path) ?? {};
      this.add(own, `|${text} ${this.set(guarded, own)}`);
    }
  }

  get key(): string {
    const texts = this.groups.lists.map((list) => list.map((member) => this.texts[member] ?? ""));
    return [this.shape, ...texts.map((all) => all.sort().join(";"))].join("\n");
  }

  /** The sets of members that can change places in this very world. */
  get kinds(): Agents[] {
    return this.groups.lists.flatMap((list) => {
      const kinds = new Map<string | undefined, Agents>();
      for (const member of list) kinds.set(this.texts[member], (kinds.get(this.texts[member]) ?? 0n) | only(member));
      return [...kinds.values()];
    });
  }

  private add(members: Agents, text: string): void {
    if (members === 0n) this.shape += text;
    for (const member of listOf(members)) this.texts[member] = (this.texts[member] ?? "") + text;
  }

  /** `place` is the path, but for the positions of members' own threads. */
  private thread(thread: Thread, own: Agents, path: string, place: string): string {
    const { frame, threads } = thread;
    this.paths?.set(path, { text: place, own });
    const { number, sets } = this.groups.outlineOf(frame);
    let text = `${number}${floorKey(thread)}`;
    for (const agents of sets) text += this.set(agents, own);
    let position = 0;
    for (const [index, inner] of threads.entries()) {
      const { members } = inner;
      const isOwn = own === 0n && frame.node.kind === "each" && (members & this.groups.members) !== 0n;
      const at = `${place}${isOwn ? "*" : position++}/`;
      const written = this.thread(inner, isOwn ? members : own, this.paths ? `${path}${index}/` : "", at);
      if (isOwn) this.add(members, `(${at}${written})`);
      else text += `(${written}${this.set(members, own)})`;
    }
    return text;
  }

  private set(agents: Agents, own: Agents): string {
    const { groups, sets, labels } = this;
    if (agents === own && own !== 0n) return "^";
    const known = labels[sets.indexOf(agents)];
    if (known !== undefined) return known;
    if (groups.isWhole(agents)) return `=${agents}`;
    if (groups.isWhole(agents ^ own)) return `^${agents ^ own}`;
    const label = `#${sets.push(agents)}+${agents & ~groups.members}`;
    this.add(agents & groups.members, label);
    labels.push(label);
    return label;
  }
}
