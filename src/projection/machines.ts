// Writes out each module's views as a machine: plain data, with names in place of references.
import type * as joint from "../joint/model.js";
import { isFixedRole } from "../joint/roles.js";
import { wordsOf } from "../joint/sets.js";
import { afterFailure, ending, NO_FINAL } from "../machine/ending.js";
import { handlerKey } from "../machine/keys.js";
import type * as machine from "../machine/machine.js";
import { parseSlot } from "../machine/slot.js";
import { Catalogue } from "./catalogue.js";
import { circlesOf } from "./circles.js";
import { missesDeadline, positionsBeforeDeadlines, totalOfDeadlines } from "./deadlines.js";
import { patternsOf } from "./explore.js";
import { finalsIfFailed } from "./failures.js";
import { startsOf } from "./kernel.js";
import { handlersBesideInterrupts, movesOf, setOf, type MoveContext } from "./moves.js";
import { placeName } from "./naming.js";
import {
  entryOf,
  eventLabel,
  isMarkAlone,
  ownLateName,
  ownMemberName,
  sendReceived,
  withCalledModules,
  type Module,
  type Position,
  type Step,
} from "./position.js";
import type { Projection } from "./projection.js";
import { timerName } from "./timers.js";
import { framesOf, type Action, type Edge, type Frame, type View } from "./view.js";

/** The projection must be free of conflicts. */
export class Machines implements MoveContext {
  readonly catalogue: Catalogue;
  /** What each move of a machine was made from. */
  readonly origins = new Map<machine.Move, joint.Transition>();
  private readonly machines = new Map<Module, machine.Machine>();
  private readonly frames = new Map<Module, Frame[]>();
  private readonly names = new Map<View | Frame, string>();
  private readonly receptions = new Map<joint.Transition, Step[]>();
  private readonly circles = new Map<joint.Protocol, ReadonlyMap<joint.Act, machine.Circle>>();
  private readonly handlers = new Map<Module, ReadonlySet<string | undefined>>();
  private readonly beforeDeadlines: ReadonlySet<Position>;
  /** Only a service can end its part where it waits, so only it needs to know what can follow its failure there. */
  private readonly ofServices: ReadonlySet<Module>;

  constructor(readonly projection: Projection) {
    const { modules, automaton } = projection;
    this.catalogue = new Catalogue(modules);
    this.beforeDeadlines = positionsBeforeDeadlines(modules);
    this.ofServices = withCalledModules(modules.filter(({ role }) => role.service));
    for (const module of modules) this.frames.set(module, []);
    for (const module of modules) {
      for (const frame of automaton(module).waiting) this.frames.get(frame.module)?.push(frame);
      for (const step of module.positions.flatMap(({ steps }) => steps))
        if (step.kind === "receives" && step.transition && !this.receptions.get(step.transition)?.push(step))
          this.receptions.set(step.transition, [step]);
    }
    for (const module of modules) {
      this.name(automaton(module).views.values(), ({ kernel, region }) =>
        region ? [`interrupts of ${region.state.name}`] : kernel.map(({ position }) => placeOf(position)),
      );
      this.name(this.framesOf(module), ({ calls }) => calls.map(placeOf));
    }
  }

  /** The frames in which the module waits for a callee. */
  framesOf(module: Module): readonly Frame[] {
    return this.frames.get(module) ?? [];
  }

  /** The module, then all that its agent can come to play. */
  played(module: Module): Module[] {
    const played = new Set([module]);
    for (const caller of played) for (const { callee } of this.framesOf(caller)) played.add(callee);
    return [...played];
  }

  /** Whether the agent can be dropped, in the module or in a call, at a deadline or because it has failed. */
  droppable(module: Module): boolean {
    return this.played(module).some(({ positions }) => positions.some(({ dropped }) => dropped));
  }

  private canMissDeadline(module: Module): boolean {
    return (
      this.droppable(module) && [...withCalledModules([module])].some(({ positions }) => positions.some(missesDeadline))
    );
  }

  of(module: Module): machine.Machine {
    const known = this.machines.get(module);
    if (known) return known;
    const { views, entry, joins } = this.projection.automaton(module);
    const calls = this.framesOf(module).map((frame) => [this.nameOf(frame), this.call(frame)] as const);
    const deadlines = module.protocol.startable ? totalOfDeadlines(module.protocol) : undefined;
    const made: machine.Machine = {
      protocol: this.catalogue.protocol(module.protocol),
      role: module.role.name,
      entry: entry && { view: this.nameOf(entry), needs: this.projection.needs.at(entryOf(module)).sort() },
      joins: joins && this.receives(joins.values(), true),
      joinsDeep: (joins && !this.projection.needs.isOutermost(module)) || undefined,
      calls: calls.length > 0 ? Object.fromEntries(calls) : undefined,
      deadlines,
      droppable: (deadlines !== undefined && this.canMissDeadline(module)) || undefined,
      views: Object.fromEntries([...views.values()].map((view) => [this.nameOf(view), this.view(view)])),
    };
    this.machines.set(module, made);
    return made;
  }

  nameOf(named: View | Frame): string {
    return this.names.get(named) ?? "";
  }

  /** The region's name, unless a hook or another handler has it. */
  interruptHandler(module: Module, { state: { name } }: joint.Region): string {
    const taken =
      this.handlers.get(module) ?? handlersBesideInterrupts(this.projection.automaton(module).views.values());
    this.handlers.set(module, taken);
    return taken.has(name) || handlerKey(name) !== name ? `${name}$interrupt` : name;
  }

  circle(protocol: joint.Protocol, act: joint.Act): machine.Circle | undefined {
    const circles = this.circles.get(protocol) ?? circlesOf(protocol);
    this.circles.set(protocol, circles);
    return circles.get(act);
  }

  tells(transitions: readonly joint.Transition[], message: joint.Message | undefined): machine.Tell[] | undefined {
    const tells = new Map<string, machine.Tell>();
    for (const step of transitions.flatMap((one) => this.receptions.get(one) ?? [])) {
      const [label, { from }] = [eventLabel(step), step];
      const carried = this.projection.needs.carried(from.module.protocol, label);
      if (!carried || sendReceived(step)?.message !== message) continue;
      // A role that needs nothing is listed too, so that it is not sent what another needs.
      const role = from.module.role.name;
      tells.set(`${label} ${role}`, { label, role, slots: [...(carried.get(role) ?? [])].sort() });
    }
    return tells.size > 0 ? [...tells.values()] : undefined;
  }

  private name<T extends View | Frame>(items: Iterable<T>, placesOf: (item: T) => readonly string[]): void {
    const counts = new Map<string, number>();
    for (const item of items) {
      const places = [...new Set(placesOf(item))];
      const base = places.length > 4 ? `${places[0]} or ${places.length - 1} others` : places.join(" or ") || "nowhere";
      const count = (counts.get(base) ?? 0) + 1;
      counts.set(base, count);
      this.names.set(item, count === 1 ? base : `${base} (${count})`);
    }
  }

  private table(views: ReadonlyMap<string, View>): Record<string, string> {
    return Object.fromEntries([...views].map(([key, view]) => [key, this.nameOf(view)]));
  }

  private call(frame: Frame): machine.Call {
    const { module, callee, returns, interrupts } = frame;
    const parts = this.ofServices.has(module) ? [...finalsIfFailed(callee.finals).map(afterFailure), NO_FINAL] : [];
    const ifFailed = parts.flatMap((part) => {
      const finals = this.projection.spent.failuresAfter(frame, [part]);
      return finals.length > 0 ? [[part, ending(finals)] as const] : [];
    });
    return {
      callee: callee.name,
      returns: this.table(returns),
      ...(ifFailed.length > 0 && { ifFailed: Object.fromEntries(ifFailed) }),
      ...(interrupts.size > 0 && { interrupts: this.receives(interrupts.values(), false) }),
    };
  }

  private regionView(view: View, { number }: joint.Region): machine.View {
    const { module, kernel, action, edges } = view;
    const kept = this.projection.needs.ofKeeper(view);
    const timers = (action?.kind === "send" ? action.moves : []).flatMap(({ transition: { trigger } }) =>
      trigger?.kind === "after" ? timerName(module.protocol, trigger.timer) : [],
    );
    const self = lateSelf(view);
    return {
      starts: timers.length > 0 ? timers.sort() : undefined,
      self: self === undefined ? undefined : [self],
      region: {
        number,
        keeps: kept ? true : undefined,
        roles: kept?.roles.length ? kept.roles : undefined,
        awaits: kept?.awaits.length ? kept.awaits : undefined,
      },
      ...(kernel[0] && action && this.action(view, action, kernel[0].position)),
      receives: this.receives(edges.values(), false),
    };
  }

  private view(view: View): machine.View {
    if (view.region) return this.regionView(view, view.region);
    const edges = [...view.edges.values()];
    const interrupts = edges.filter(isInterrupted);
    const ifFailed =
      this.ofServices.has(view.module) && (edges.length > 0 || view.action || !view.exit) ? ending(view.ifFailed) : "";
    const [first] = view.kernel;
    const starts = first ? startsOf(first) : [];
    const self = first && view.action ? [ownMemberName(first.position) ?? [], lateSelf(view) ?? []].flat() : [];
    return {
      starts: starts.length > 0 ? starts : undefined,
      self: self.length > 0 ? self : undefined,
      ...(view.leaves.length > 0 && { leaves: view.leaves.map(({ number }) => number) }),
      ...(view.enters.length > 0 && { enters: view.enters.map((entered) => this.nameOf(entered)) }),
      ...(first && view.action && this.action(view, view.action, first.position)),
      receives: this.receives(
        edges.filter((edge) => !isInterrupted(edge)),
        false,
      ),
      ...(interrupts.length > 0 && { interrupts: this.receives(interrupts, false) }),
      ending: view.ending || undefined,
      ...(view.exit !== view.ending && { exit: view.exit }),
      ...(ifFailed !== "" && { ifFailed }),
      beforeDeadline:
        (!view.action && view.kernel.some(({ position }) => this.beforeDeadlines.has(position))) || undefined,
    };
  }

  private action(view: View, action: Action, { node }: Position): machine.View {
    switch (action.kind) {
      case "send": {
        const moves = movesOf(view, action.moves, this);
        action.moves.forEach(({ transition }, index) => moves[index] && this.origins.set(moves[index], transition));
        return { knows: this.knows(view), moves };
      }
      case "enter": {
        const { callee } = action.frame;
        const needed = this.projection.needs.at(entryOf(callee));
        const sets = callee.protocol.roles.flatMap(({ name }, index) => {
          const argument = node.kind === "call" && needed.includes(name) ? node.invoke.arguments[index] : undefined;
          return argument ? [[name, setOf(argument)] as const] : [];
        });
        return { enter: { call: this.nameOf(action.frame), arguments: Object.fromEntries(sets) } };
      }
      case "each": {
        if (node.kind !== "each") return {};
        const { member, group, intos } = node;
        const name = `${view.module.protocolName}.${node.state?.name}.within`;
        const within = node.within === undefined ? undefined : { name, milliseconds: node.within };
        return {
          each: {
            member,
            group: setOf(group),
            within,
            dialogue: this.nameOf(action.dialogue),
            intos,
            to: this.nameOf(action.to),
          },
        };
      }
      case "parallel": {
        const branches = action.branches.map((branch, index) => {
          const sets = action.positions[0]?.node.branches[index]?.invoke.arguments ?? [];
          return { agents: { union: sets.map(setOf) }, view: this.nameOf(branch) };
        });
        return {
          parallel: { branches, lines: action.positions.map((at) => patternsOf(at.node)), to: this.table(action.to) },
        };
      }
      case "end":
        return { end: { outcome: action.outcome } };
    }
  }

  /** The names that the agent needs wherever in the view it is, and so has been told. */
  private knows(view: View): machine.View["knows"] {
    const { kernel, module } = view;
    const { role } = module;
    const own = role.late ? lateSelf(view) : role.size === undefined ? role.name : undefined;
    const [first] = kernel;
    if (!first) return undefined;
    const known = ({ position }: View["kernel"][number], name: string): boolean =>
      this.projection.needs.has(position, name) ||
      (position.node.owner?.kind === "each" && position.node.owner.member === name);
    const place = (view.region && module.protocol.interrupts.get(view.region)) ?? first.position.node;
    const names = [...place.names.keys()].filter((name) => name === own || kernel.every((item) => known(item, name)));
    const isGroup = (name: string): boolean => kernel.some(({ position }) => position.node.names.get(name) === "group");
    return names.length > 0 ? names.map((name) => ({ name, group: isGroup(name) || undefined })) : undefined;
  }

  private receives(edges: Iterable<Edge>, joining: boolean): Record<string, machine.Receive> | undefined {
    const entries = [...edges].flatMap((edge) => {
      const {
        label,
        steps: [step],
        push,
        to,
      } = edge;
      const frames = push && framesOf(push).map((frame) => this.nameOf(frame));
      if (step && isMarkAlone(step)) return [[label, { push: frames, to: this.nameOf(to) }] as const];
      const event = step?.transition?.event;
      if (!event) return [];
      const { needs } = this.projection;
      const act = sendReceived(step);
      const { protocol, role } = to.module;
      // Roles are told once, with the message that begins their call.
      const isBound = (slot: string): boolean =>
        act !== undefined &&
        !parseSlot(slot) &&
        wordsOf(act.to).some(({ text }) => text === slot) &&
        !isFixedRole(protocol, slot);
      const told = [...(needs.carried(protocol, eventLabel(step))?.get(role.name) ?? [])].filter(
        (slot) => joining || push !== undefined || needs.followsMark(edge) || isBound(slot),
      );
      const receive: machine.Receive = {
        from: event.sender.text,
        message: act && this.catalogue.message(act.message),
        circle: act && this.circle(protocol, act),
        told: told.length > 0 ? told.sort() : undefined,
        push: frames,
        to: this.nameOf(to),
      };
      return [[label, receive] as const];
    });
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }
}

function placeOf({ node, pending }: Position): string {
  return pending ? `after ${placeName(node)}` : placeName(node);
}

function isInterrupted({ steps: [step] }: Edge): boolean {
  return step?.mark !== undefined && step.interrupt !== undefined;
}

/** The late role that is sure to stand for the agent itself. Where it may stand for another, a message has told which. */
function lateSelf({ kernel, module }: View): string | undefined {
  return kernel.every(({ position }) => ownLateName(position)) ? module.role.name : undefined;
}
