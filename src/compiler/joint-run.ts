// Follows a simulated conversation through the joint specification, and refuses what that does not allow.
// No one agent need know the final that it reaches.
import { hasDeadline } from "../joint/graph.js";
import type { Protocol, Transition } from "../joint/model.js";
import { describeNode, eventKey, printEvent } from "../joint/print.js";
import { only, unionOf, type Agents } from "../joint/run/agents.js";
import { interruptedIn } from "../joint/run/entries.js";
import { occurrences, representatives, type Occurrence, type Picker } from "../joint/run/occurrences.js";
import { isSplit, Stepper, type Frame } from "../joint/run/stepper.js";
import type { Move, Notice } from "../machine/machine.js";
import { isEndless } from "../reachability/endless.js";
import type { TracedEvent } from "../runtime/core/trace.js";
import { namedIn } from "../runtime/testing/recruits.js";
import type { Happening } from "../runtime/testing/recorder.js";
import type { Onlooker } from "../runtime/testing/ending.js";

interface Thread {
  frame: Frame;
  readonly members: Agents;
  dropped?: boolean;
  split?: Split | undefined;
  /** Where it was before its latest event, which never happens if its sender fails first. */
  before?: { readonly frame: Frame; readonly sender: string } | undefined;
}

interface Split {
  readonly hub: string;
  readonly threads: readonly Thread[];
  /** In the hub's order. */
  readonly byIndex: readonly (Thread | undefined)[];
  readonly byMember: ReadonlyMap<string, Thread | undefined>;
}

/** Splits and joins wait for the hub's, since until the hub has joined it can still drop a member. */
export class JointRun implements Onlooker {
  private readonly stepper = new Stepper<Frame>({
    entered: (node, names, caller) => ({ node, names, caller }),
    calling: (frame) => frame,
  });
  private readonly numbers: Map<string, number>;
  private readonly root: Thread;
  private readonly dropped = new Set<string>();
  private readonly failed = new Set<string>();

  constructor(
    protocol: Protocol,
    cast: ReadonlyMap<string, readonly string[]>,
    private readonly origins: ReadonlyMap<Move, Transition>,
  ) {
    this.numbers = new Map([...cast.values()].flat().map((agent, number) => [agent, number]));
    const names = new Map([...cast].map(([role, agents]) => [role, this.setOf(agents)]));
    this.root = { frame: this.stepper.start(protocol, names), members: 0n };
  }

  get final(): string | undefined {
    const { node, caller } = this.root.frame;
    return node.kind === "final" && !caller ? node.name : undefined;
  }

  get isEndless(): boolean {
    return cannotEnd(this.root);
  }

  get place(): string {
    let thread = this.root;
    for (let next; (next = thread.split?.threads.find(isOpen));) thread = next;
    return placeOf(thread);
  }

  follow(happening: Happening): string | undefined {
    const { agent } = happening;
    if (happening.type === "failed") return void this.failed.add(happening.member);
    const path = this.pathOf(happening);
    const thread = path.at(-1);
    if (happening.type === "sent" && happening.interrupts) {
      if (this.interrupt(path, agent, happening.event)) return undefined;
    } else if (thread && this.step(thread, happening)) return undefined;
    // An agent that was only taken for dead can go on, and nobody listens.
    if (this.failed.has(agent)) return undefined;
    // Until it hears of its drop, a member can go on in private. The hub never accepts that.
    const isPrivate = happening.type !== "sent" || happening.event.sends.every(({ to }) => to.length === 0);
    if (isPrivate && this.dropped.has(agent)) return undefined;
    return `${agent} ${this.describe(happening)}, which is not allowed in ${placeOf(thread ?? this.root)}`;
  }

  /** The threads from the root to the agent's own. The last is undefined if it has none. */
  private pathOf({ agent, thread: origin }: Happening): (Thread | undefined)[] {
    const path = origin.path.values();
    let thread: Thread | undefined = this.root;
    const threads: (Thread | undefined)[] = [thread];
    while (thread?.split) {
      const split: Split = thread.split;
      if (agent !== split.hub) thread = split.byMember.get(agent);
      else {
        const { value: index } = path.next();
        if (index === undefined) break;
        thread = split.byIndex[index];
      }
      if (thread?.dropped) thread = undefined;
      threads.push(thread);
    }
    return threads;
  }

  /** Whether the specification allows it. Its region is open in the outermost thread that is in it. */
  private interrupt(path: readonly (Thread | undefined)[], agent: string, event: TracedEvent): boolean {
    const region = this.origins.get(event.move)?.from.region;
    if (!region || !this.addNamed(event)) return false;
    for (const thread of path) {
      if (!thread) break;
      const { frame, before } = thread;
      const undone = before && this.failed.has(before.sender) ? interruptedIn(before.frame, region) : undefined;
      const open = interruptedIn(frame, region) ?? undone;
      if (!open) continue;
      const occurrence = this.occurrenceOf({ node: open.node, names: open.frame.names }, agent, event);
      if (!occurrence) return false;
      const { transition, dropped } = occurrence;
      const hasCause = (dropped & this.setOf([...this.failed])) !== 0n;
      if (transition.trigger?.kind === "failed" && !hasCause) return false;
      [thread.frame, thread.split, thread.before] = [this.stepper.take(open.frame, occurrence), undefined, undefined];
      return true;
    }
    return false;
  }

  /** Whether the specification allows it. */
  private step(thread: Thread, happening: Exclude<Happening, { type: "failed" }>): boolean {
    const { frame, split } = thread;
    const { node } = frame;
    switch (happening.type) {
      case "sent": {
        if (!this.addNamed(happening.event)) return false;
        const occurrence = this.occurrenceOf(frame, happening.agent, happening.event);
        if (!occurrence) return false;
        thread.frame = this.stepper.take(frame, occurrence);
        thread.before = { frame, sender: happening.agent };
        return true;
      }
      case "split": {
        const { agent: hub, branches } = happening;
        if (split || !isSplit(node) || frame.names.get(node.hub) !== this.setOf([hub])) return false;
        const threads: Thread[] = this.stepper.split(frame);
        // The hub may have the members of a group in another order. Keys are text, as a Map hashes large numbers badly.
        const byAgents = new Map(threads.map((one) => [one.members.toString(32), one]));
        const matched = branches.map((peers, at) => {
          const members = this.setOf(peers);
          return threads[at]?.members === members ? threads[at] : byAgents.get(members.toString(32));
        });
        const members = branches.flatMap((peers, at) => peers.map((peer) => [peer, matched[at]] as const));
        if (branches.length !== threads.length || matched.includes(undefined)) return false;
        thread.split = { hub, threads, byIndex: matched, byMember: new Map(members) };
        return true;
      }
      case "dropped": {
        const dialogue = split?.byMember.get(happening.member);
        if (!dialogue || !hasDeadline(node)) return false;
        this.dropped.add(happening.member);
        return (dialogue.dropped = true);
      }
      case "joined": {
        if (!split || split.threads.some(isOpen)) return false;
        const ended = split.threads.filter(({ dropped }) => !dropped);
        const next = this.stepper.join(frame, ended);
        if (next) [thread.frame, thread.split] = [next, undefined];
        return next !== undefined;
      }
    }
  }

  /** Whether all whom it names are new to the run. */
  private addNamed(event: TracedEvent): boolean {
    for (const { agent } of namedIn(event)) {
      if (this.numbers.has(agent)) return false;
      this.numbers.set(agent, this.numbers.size);
    }
    return true;
  }

  private occurrenceOf(
    { node, names }: Omit<Frame, "caller">,
    agent: string,
    event: TracedEvent,
  ): Occurrence | undefined {
    const origin = this.origins.get(event.move);
    if (node.kind !== "choice" || origin?.from.protocol !== node.protocol) return undefined;
    const sends = event.sends.map(({ message, to }) => ({ message, to: this.setOf(to) }));
    const picks = new Map([...event.picks].map(([name, agents]) => [name, this.setOf(agents)]));
    const notices = noticesOf(event).map(({ notice, to }) => ({ notice, to: this.setOf(to) }));
    const sent = eventAsSent(sends, notices);
    for (const transition of node.transitions) {
      if (eventKey(transition.event) !== eventKey(origin.event)) continue;
      const lasts = new Map(
        transition.event.acts.flatMap((act) => (act.kind === "pick" ? [[act.pick.name.text, act.pick]] : [])),
      );
      // Where an event picks one name twice, only the last is told, and the other shows in what follows from it.
      const picker: Picker = (pick, candidates, bound) =>
        lasts.get(pick.name.text) === pick
          ? [picks.get(pick.name.text) ?? 0n]
          : representatives([...[...sends, ...notices].map(({ to }) => to), ...picks.values()])(
              pick,
              candidates,
              bound,
            );
      for (const one of occurrences(transition, this.numberOf(agent), names, picker)) {
        const due = one.sends.map(({ act, to }) => ({ message: act.message.name, to }));
        if (eventAsSent(due, one.notices) === sent) return one;
      }
    }
    return undefined;
  }

  private describe(happening: Exclude<Happening, { type: "failed" }>): string {
    if (happening.type === "joined") return "ended its dialogues";
    if (happening.type === "dropped") return `dropped ${happening.member}`;
    if (happening.type === "split") return `began dialogues with {${happening.branches.flat().join(", ")}}`;
    const { move, sends, picks } = happening.event;
    const origin = this.origins.get(move);
    const acts = [
      ...[...picks].map(([name, agents]) => `picked {${agents.join(", ")}} as ${name}`),
      ...sends.map(({ message, to }) => `sent ${message} to {${to.join(", ")}}`),
      ...noticesOf(happening.event).map(({ notice, to }) => `sent notice ${notice.label} to {${to.join(", ")}}`),
    ];
    return `${acts.join(" and ") || "acted"}${origin && move.acts.length > 0 ? ` by \`${printEvent(origin.event)}\`` : ""}`;
  }

  /** A stranger gets a number that no name holds. */
  private numberOf(agent: string): number {
    return this.numbers.get(agent) ?? this.numbers.size;
  }

  private setOf(agents: readonly string[]): Agents {
    return unionOf(agents.map((agent) => only(this.numberOf(agent))));
  }
}

function isOpen({ frame, dropped }: Thread): boolean {
  return !dropped && frame.node.kind !== "end";
}

/** A deadline ends a dialogue even if that is in an endless state. */
function cannotEnd({ frame, split }: Thread): boolean {
  for (let open: Frame | undefined = frame; open; open = open.caller) if (isEndless(open.node)) return true;
  return !hasDeadline(frame.node) && (split?.threads.some(cannotEnd) ?? false);
}

function placeOf({ frame: { node } }: Thread): string {
  return `${describeNode(node)} of \`${node.protocol.name}\``;
}

function noticesOf({ move, notices }: TracedEvent): { notice: Notice; to: string[] }[] {
  return (move.notices ?? []).map((notice) => ({
    notice,
    to: [...notices].flatMap(([agent, held]) => (held.includes(notice) ? [agent] : [])),
  }));
}

/** Equal if the same agents get the same messages and notices. */
function eventAsSent(
  sends: readonly { message: string; to: Agents }[],
  notices: readonly { notice: Notice; to: Agents }[],
): string {
  const keys = [
    ...sends.map(({ message, to }) => `${message} ${to.toString(32)}`),
    ...notices.flatMap(({ notice, to }) => (to === 0n ? [] : [`${notice.label} ${notice.to} ${to.toString(32)}`])),
  ];
  return keys.sort().join();
}
