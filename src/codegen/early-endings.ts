// Every ending that a service can report when it goes idle or is closed, so that the generated types can list them.
import { Prospects, type Caller, type Prospect } from "../machine/early-ending.js";
import type { Machine } from "../machine/machine.js";
import { exitOf, hasAction, machineName, viewOf } from "../machine/step.js";
import type { Machines } from "../projection/machines.js";
import type { Module } from "../projection/position.js";

/** An open call that may be over already. */
interface Level {
  readonly machine: Machine;
  /** How it has ended, if it has. */
  readonly exit: string;
  readonly prospect: Prospect;
  /** The calls that can be open directly inside it. */
  readonly inner: Level[];
}

export class EarlyEndings {
  private readonly outcomes = new Map<string, Set<string>>();
  private readonly ends = new Map<string, Set<string>>();
  private readonly returns = new Map<string, Set<string>>();

  constructor(machines: Machines) {
    for (const module of machines.projection.modules) {
      if (!module.role.service || !module.protocol.startable) continue;
      const root = machines.of(module);
      const played = machines.played(module).map((one) => machines.of(one));
      const open = new Set(levelsOf(played).filter(({ machine }) => machine === root));
      for (const { prospect } of open) note(this.outcomes, module.name, prospect);
      // A call ends early only if all those around it, up to the outermost, may be over too.
      for (const { machine, prospect, inner } of open) {
        note(this.ends, machineName(machine), prospect);
        for (const callee of inner) {
          note(this.returns, `${machineName(machine)} ${machineName(callee.machine)}`, callee.prospect);
          open.add(callee);
        }
      }
    }
  }

  /** Of a conversation in which the module is the outermost call. */
  ofOutcome(module: Module): Iterable<string> {
    return this.outcomes.get(module.name) ?? [];
  }

  /** Of any call of the module. */
  ofEnd(module: Module): Iterable<string> {
    return this.ends.get(module.name) ?? [];
  }

  ofReturn(caller: Module, callee: Module): Iterable<string> {
    return this.returns.get(`${caller.name} ${callee.name}`) ?? [];
  }
}

function note(table: Map<string, Set<string>>, key: string, { text }: Prospect): void {
  table.set(key, (table.get(key) ?? new Set<string>()).add(text));
}

/** Works outwards from each view in which the agent waits, through every caller that may then be over as well. */
function levelsOf(machines: readonly Machine[]): Level[] {
  const prospects = new Prospects(machines);
  const callers = new Map(machines.map((machine) => [machineName(machine), new Array<Caller>()]));
  const levels = new Map<string, Level>();
  const level = (machine: Machine, exit: string, prospect: Prospect): Level => {
    const key = `${machineName(machine)} ${exit} ${prospect.endings.join()}`;
    let known = levels.get(key);
    if (!known) levels.set(key, (known = { machine, exit, prospect, inner: [] }));
    return known;
  };
  for (const machine of machines) {
    for (const call of Object.values(machine.calls ?? {})) callers.get(call.callee)?.push({ machine, call });
    for (const view of Object.values(machine.views)) {
      const exit = exitOf(view);
      if (exit !== undefined && (view.receives ?? view.interrupts ?? hasAction(view)))
        level(machine, exit, prospects.at(view));
    }
  }
  for (const inner of levels.values()) {
    for (const caller of callers.get(machineName(inner.machine)) ?? []) {
      const exit = exitOf(viewOf(caller.machine, caller.call.returns[inner.exit]));
      if (exit !== undefined) level(caller.machine, exit, prospects.around(caller, inner.prospect)).inner.push(inner);
    }
  }
  return [...levels.values()];
}
