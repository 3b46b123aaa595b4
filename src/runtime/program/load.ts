// Turns the machines that generated code holds into a program.
import { slotsIn } from "../../machine/agents.js";
import { memberKey } from "../../machine/keys.js";
import { labelCode, markIn } from "../../machine/label.js";
import type {
  Act,
  AgentSet,
  Enter,
  Machine,
  Message,
  Move,
  Receive,
  Region,
  Tell,
  View,
} from "../../machine/machine.js";
import { messageKey } from "../../machine/mixing.js";
import { slotOfCaller } from "../../machine/slot.js";
import { exitOf, hasAction, machineName, offersPass } from "../../machine/step.js";
import { coderOf } from "../payload/codec.js";
import { versionOf } from "../version/version.js";
import { labelsOf } from "./labels.js";
import type {
  CallbackName,
  Enabled,
  LoadedAct,
  LoadedCall,
  LoadedEnter,
  LoadedMachine,
  LoadedMessage,
  LoadedMove,
  LoadedReceive,
  LoadedRegion,
  LoadedSet,
  LoadedSplit,
  LoadedView,
  ObserverGroup,
  Program,
} from "./program.js";

type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };
type Tables = Omit<Program, "has">;

const loaded = new WeakMap<Machine, Tables>();

/** All of a program that does not depend on the handlers. The role's own machine comes first. */
export function tablesOf(machines: readonly [Machine, ...Machine[]]): Tables {
  let tables = loaded.get(machines[0]);
  if (!tables?.machines.every(({ source }, index) => source === machines[index]))
    loaded.set(machines[0], (tables = new Loader(machines).tables(machines[0])));
  return tables;
}

/** Gives each name the next number, the first time that it is asked for. */
function numberOf(numbers: Map<string, number>, name: string): number {
  return numbers.get(name) ?? numbers.set(name, numbers.size).size - 1;
}

function namesIn(tells: readonly Tell[] = []): string[] {
  return tells.flatMap(({ role, slots }) => [role, ...slots]);
}

/** A machine while it is loaded. */
interface Draft {
  readonly machine: Mutable<LoadedMachine>;
  readonly slots: Map<string, number>;
  readonly timers: Map<string, number>;
  readonly views: Map<string, Mutable<LoadedView>>;
  readonly joining: Mutable<LoadedView>;
  readonly calls: Map<string, LoadedCall>;
}

class Loader {
  private readonly drafts = new Map<string, Draft>();
  private readonly views: LoadedView[] = [];
  private readonly moves: LoadedMove[] = [];
  private readonly calls: LoadedCall[] = [];
  private readonly messages = new Map<string, LoadedMessage>();
  private readonly callbacks: CallbackName[] = [];
  private readonly callbackNumbers = new Map<string, number>();
  private readonly durations = new Set<string>();
  private takesStreams = false;

  constructor(machines: readonly Machine[]) {
    // Views refer to each other, so all exist before any is filled.
    for (const source of machines) this.drafts.set(machineName(source), this.draft(source));
    for (const draft of this.drafts.values())
      for (const view of [draft.joining, ...draft.views.values()]) this.fill(draft, view);
    for (const { machine, slots } of this.drafts.values()) machine.noNames = Array.from(slots, () => undefined);
  }

  tables(root: Machine): Tables {
    const { roles } = root.protocol;
    const late = roles.some((role) => role.late);
    const pair = roles.length === 2 && !late && roles.every(({ least }) => least === undefined);
    return {
      root: this.draftOf(machineName(root)).machine,
      version: versionOf(root.protocol),
      machines: Array.from(this.drafts.values(), ({ machine }) => machine),
      views: this.views,
      moves: this.moves,
      calls: this.calls,
      messages: [...this.messages.values()],
      callbacks: this.callbacks,
      durations: this.durations,
      pair,
      late,
      regions: root.protocol.regions === true,
      service: roles.some(({ name, service }) => service && name === root.role),
      droppable: root.droppable === true && !pair,
      takesStreams: this.takesStreams,
    };
  }

  private draft(source: Machine): Draft {
    const slots = new Map<string, number>();
    const views = new Map<string, Mutable<LoadedView>>();
    const hook = (key: string): number => this.callback(source, undefined, key);
    const alone = source.protocol.roles.some(({ name, least }) => name === source.role && least === undefined);
    const intos = Object.values(source.views).flatMap(({ each }) => each?.intos ?? []);
    const machine: LoadedMachine = {
      source,
      name: machineName(source),
      slots,
      noNames: [],
      own: alone ? numberOf(slots, source.role) : undefined,
      hooks: {
        init: hook("init"),
        end: hook("end"),
        returned: hook("returned"),
        dropped: hook("dropped"),
        grant: hook("grant"),
      },
      get joining() {
        return joining;
      },
      get entry() {
        return source.entry && views.get(source.entry.view);
      },
      emptyGroups: Object.freeze(Object.fromEntries(intos.map((name) => [memberKey(name), Object.freeze([])]))),
    };
    const joining = this.blankView(machine, { receives: source.joins ?? {} });
    for (const [name, view] of Object.entries(source.views)) views.set(name, this.blankView(machine, view));
    return { machine, slots, timers: new Map(), views, joining, calls: new Map() };
  }

  private blankView(machine: LoadedMachine, source: View): Mutable<LoadedView> {
    const view: Mutable<LoadedView> = {
      id: this.views.length,
      source,
      machine,
      ending: source.ending,
      exit: exitOf(source),
      acts: hasAction(source),
      waits: hasAction(source) || (source.receives ?? source.interrupts) !== undefined,
      offersPass: offersPass(source),
      takesNotice: Object.values(source.receives ?? {}).some(({ message }) => !message),
      beforeDeadline: source.beforeDeadline === true,
      starts: [],
      self: [],
      knows: [],
      receives: undefined,
      interrupts: undefined,
      crossing: undefined,
      region: undefined,
      moves: [],
      enabled: undefined,
      enter: undefined,
      split: undefined,
      end: source.end,
    };
    this.views.push(view);
    return view;
  }

  private fill(draft: Draft, view: Mutable<LoadedView>): void {
    const {
      starts = [],
      self = [],
      knows = [],
      receives,
      interrupts,
      moves = [],
      enter,
      leaves,
      enters,
      region,
    } = view.source;
    view.starts = starts.map((timer) => numberOf(draft.timers, timer));
    view.self = self.map((name) => numberOf(draft.slots, name));
    view.knows = knows.map(({ name, group = false }) => ({
      key: memberKey(name),
      slot: numberOf(draft.slots, name),
      group,
      role: isRole(draft, name),
    }));
    view.receives = this.receives(draft, receives);
    view.interrupts = this.receives(draft, interrupts);
    if (leaves ?? enters)
      view.crossing = { leaves: leaves ?? [], enters: (enters ?? []).map((name) => viewOf(draft, name)) };
    view.region = region && regionOf(draft, region);
    view.moves = moves.map((move) => this.move(draft, move));
    const fixed = view.moves.every(({ source, picks }) => !source.when && !source.otherwise && !picks);
    view.enabled = fixed ? enabledOf(view.moves) : undefined;
    view.enter = enter && this.enter(draft, enter);
    view.split = this.split(draft, view.source);
  }

  private receives(draft: Draft, byLabel: View["receives"]): LoadedView["receives"] {
    return (
      byLabel &&
      new Map(Object.entries(byLabel).map(([label, one]) => [labelCode(label), this.receive(draft, label, one)]))
    );
  }

  private receive(
    outermost: Draft,
    label: string,
    { from, message, circle, told = [], push = [], to }: Receive,
  ): LoadedReceive {
    let draft = outermost;
    const calls = push.map((key) => {
      const call = this.call(draft, key);
      draft = this.draftOf(call.callee.name);
      return call;
    });
    this.takesStreams ||= message?.stream === true;
    return {
      from:
        from === undefined ? undefined : { name: from, slot: numberOf(draft.slots, from), role: isRole(draft, from) },
      mark: markIn(label),
      message: message && this.message(draft, message),
      observer: message && this.callback(draft.machine.source, "on", memberKey(message.name)),
      circle,
      told,
      push: calls,
      to: viewOf(draft, to),
    };
  }

  private move(draft: Draft, source: Move): LoadedMove {
    const { sender, after, acts, handler, when = [], notices = [] } = source;
    const id = this.moves.length;
    for (const amount of when.flatMap(({ left, right }) => [left, right]))
      if (typeof amount !== "number") setOf(draft, amount.count);
    if (after) this.durations.add(after.name);
    for (const name of [...notices.map(({ to }) => to), ...namesIn(source.tells)]) numberOf(draft.slots, name);
    // It leaves the notices out, so that a choice survives into a view where its event has others.
    const event = acts.map((act) => ("send" in act ? [act.send.name, act.to] : act));
    const move: LoadedMove = {
      id,
      alone: [id],
      source,
      key: JSON.stringify([sender, after?.timer, event]),
      handler: handler === undefined ? undefined : this.callback(draft.machine.source, undefined, handler),
      forced: source.forced === true,
      sender: numberOf(draft.slots, sender),
      after: after && { timer: numberOf(draft.timers, after.timer), duration: after },
      failed: source.failed === undefined ? undefined : setOf(draft, source.failed),
      acts: acts.map((act) => this.act(draft, source, act)),
      picks: acts.some((act) => "pick" in act),
      noticeLabel: notices.length > 0 ? labelsOf(draft.machine.source.protocol.name, source) : undefined,
      to: viewOf(draft, source.to),
    };
    this.moves.push(move);
    return move;
  }

  private act(draft: Draft, move: Move, act: Act): LoadedAct {
    const { source: machine } = draft.machine;
    if ("decides" in act)
      return { kind: "decision", observer: this.callback(machine, "decided", memberKey(act.decides)) };
    if ("pick" in act) {
      if (act.from !== undefined) setOf(draft, act.from);
      const observer = this.callback(machine, "picked", memberKey(act.pick));
      const lateRole =
        act.from === undefined ? machine.protocol.roles.findIndex(({ name }) => name === act.pick) : undefined;
      return { kind: "pick", name: act.pick, slot: numberOf(draft.slots, act.pick), observer, lateRole };
    }
    const [first, ...others] = act.to.map((term) => setOf(draft, term));
    const told = namesIn(act.tells);
    for (const name of told) numberOf(draft.slots, name);
    const plain = others.length + told.length === 0 && first?.source !== move.sender;
    return {
      kind: "send",
      source: act,
      message: this.message(draft, act.send),
      observer: this.callback(machine, "sent", memberKey(act.send.name)),
      slot: plain && move.acts.every((other) => !("pick" in other)) ? first?.slot : undefined,
      label: labelsOf(machine.protocol.name, move, act),
    };
  }

  private enter(draft: Draft, { call: key, arguments: sets }: Enter): LoadedEnter {
    const call = this.call(draft, key);
    const callee = this.draftOf(call.callee.name);
    const needs = (call.callee.source.entry?.needs ?? []).flatMap((name) => {
      const given = Object.hasOwn(sets, name) ? sets[name] : undefined;
      const set = given ?? slotOfCaller(name, draft.machine.source.protocol.name);
      if (set === undefined) return [];
      return [
        {
          slot: numberOf(callee.slots, name),
          set: setOf(draft, set),
          reads: slotsIn(set).map((name) => numberOf(draft.slots, name)),
        },
      ];
    });
    return { call, needs };
  }

  private split(draft: Draft, { each, parallel }: View): LoadedSplit | undefined {
    if (each?.within) this.durations.add(each.within.name);
    if (each)
      return {
        kind: "each",
        member: numberOf(draft.slots, each.member),
        group: setOf(draft, each.group),
        within: each.within,
        dialogue: viewOf(draft, each.dialogue),
        intos: each.intos.map((name) => ({ name, key: memberKey(name), slot: numberOf(draft.slots, name) })),
        to: viewOf(draft, each.to),
      };
    return (
      parallel && {
        kind: "parallel",
        branches: parallel.branches.map(({ agents, view }) => ({
          agents: setOf(draft, agents),
          view: viewOf(draft, view),
        })),
        lines: parallel.lines,
        to: viewsOf(draft, parallel.to),
      }
    );
  }

  private call(draft: Draft, key: string): LoadedCall {
    const known = draft.calls.get(key);
    if (known) return known;
    const source = draft.machine.source.calls?.[key] ?? { callee: key, returns: {} };
    const { machine: callee } = this.draftOf(source.callee);
    const returns = viewsOf(draft, source.returns);
    const call: Mutable<LoadedCall> = { id: this.calls.length, source, callee, returns, interrupts: undefined };
    this.calls.push(call);
    draft.calls.set(key, call);
    call.interrupts = this.receives(draft, source.interrupts);
    return call;
  }

  private message({ machine }: Draft, { name, payload, stream = false }: Message): LoadedMessage {
    const key = messageKey(machine.source.protocol.name, name);
    const message = this.messages.get(key) ?? {
      id: this.messages.size,
      name,
      key,
      payload,
      coder: coderOf(payload),
      stream,
    };
    this.messages.set(key, message);
    return message;
  }

  private callback(machine: Machine, group: ObserverGroup | undefined, key: string): number {
    const number = numberOf(this.callbackNumbers, `${machineName(machine)} ${group} ${key}`);
    this.callbacks[number] ??= { machine, group, key };
    return number;
  }

  private draftOf(name: string): Draft {
    const draft = this.drafts.get(name);
    if (!draft) throw new Error(`the generated code lacks the machine ${name}; generate it again`);
    return draft;
  }
}

export function enabledOf(moves: readonly LoadedMove[]): Enabled {
  const numbers = (timed: boolean): number[] =>
    moves.flatMap(({ id, after, failed }) => (failed || !after === timed ? [] : [id]));
  return { untimed: numbers(false), timed: numbers(true) };
}

function regionOf({ slots }: Draft, { number, keeps = false, roles = [], awaits = [] }: Region): LoadedRegion {
  const slotsOf = (names: readonly string[]): number[] => names.map((name) => numberOf(slots, name));
  return { number, keeps, roles: slotsOf(roles), awaits: slotsOf(awaits) };
}

function isRole({ machine }: Draft, name: string): boolean {
  return machine.source.protocol.roles.some((role) => role.name === name && !role.late);
}

function setOf({ slots }: Draft, source: AgentSet): LoadedSet {
  const [slot] = slotsIn(source).map((name) => numberOf(slots, name));
  return { source, slot: typeof source === "string" ? slot : undefined };
}

function viewOf({ machine, views }: Draft, name: string): LoadedView {
  const view = views.get(name);
  if (!view) throw new Error(`${machine.name} has no view ${name}; generate it again`);
  return view;
}

function viewsOf(draft: Draft, names: Readonly<Record<string, string>>): Map<string, LoadedView> {
  return new Map(Object.entries(names).map(([key, name]) => [key, viewOf(draft, name)]));
}
