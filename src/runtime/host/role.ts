// A role with its handlers: what generated code makes, and what an agent plays.
import type { Machine, Move } from "../../machine/machine.js";
import { machineName } from "../../machine/step.js";
import { tablesOf } from "../program/load.js";
import type { ObserverGroup, Program } from "../program/program.js";
import { isOutside } from "./handles/outside.js";

/** What the type checker knows of a role. */
export interface Shape {
  /** `Protocol.Role` */
  readonly name: string;
  /** Who `start` must name; `never` if the role cannot open a conversation. */
  readonly cast: unknown;
  /** Whether a conversation can reach the role. */
  readonly joins: boolean;
  readonly final: string;
  /** The durations that can be overridden. */
  readonly timer: string;
}

declare const types: unique symbol;

export interface Role<S extends Pick<Shape, "name">, Input, Data> {
  readonly name: S["name"];
  readonly [types]?: { readonly shape: S; readonly init: (input: Input) => Data };
}

/**
 * Two more types that `calls` may have where type arguments are written out. `Calls` tells whether they are: it is
 * inferred from `calls` itself, for which it stands in the first branch, and is `never` otherwise.
 */
export type Uninferred<Calls, HandedOn, Apart> = Calls[] extends never[] ? Calls | HandedOn | Apart : never;

/**
 * A role that a conversation can reach. `Absent` is inferred as `undefined` if its part can end before its `init` has
 * run. A conditional type would do too, but would not resolve in code that is generic in the shape.
 */
export type Reachable<S extends Shape, Input, Data, Absent> = Role<S, Input, Data> &
  Role<{ readonly name: string; readonly unstarted?: { readonly data: Absent } }, never, unknown>;

export type AnyRole = Role<Pick<Shape, "name">, never, unknown>;

export type Callback = (...context: unknown[]) => unknown;

/** One machine with its handlers. Their types were checked where they were written. */
class MachineCode {
  constructor(
    readonly machine: Machine,
    readonly handlers: object,
  ) {
    const missing = requiredHandlers(machine).filter((key) => !this.callback(key));
    if (missing.length > 0) throw new TypeError(`${machineName(machine)} needs a handler for ${missing.join(", ")}`);
  }

  /** A handler or a hook, or with a group an observer. */
  callback(key: string, group?: ObserverGroup): Callback | undefined {
    const holder: unknown = group ? Reflect.get(this.handlers, group) : this.handlers;
    const value: unknown = typeof holder === "object" && holder ? Reflect.get(holder, key) : undefined;
    if (isOutside(value)) return value as Callback;
    // The handlers may be the methods of a class.
    return typeof value === "function" ? (value as Callback).bind(holder) : undefined;
  }
}

/** A role of a started protocol: its program, and the user's code for all that it can come to play. */
export class RoleCode {
  readonly program: Program;
  /** By their numbers in the program. */
  readonly callbacks: readonly (Callback | undefined)[];
  /** Some message has an observer, which must be told the depth of knowledge. */
  readonly observesMessages: boolean;
  private readonly codes = new Map<string, MachineCode>();

  constructor(
    machines: readonly [Machine, ...Machine[]],
    readonly root: MachineCode,
  ) {
    const calls: unknown = Reflect.get(root.handlers, "calls");
    for (const machine of machines) {
      const name = machineName(machine);
      const given: unknown = calls && Reflect.get(calls, name);
      const definition = typeof given === "object" && given ? definitionOf(given) : undefined;
      if (given !== undefined && (!definition || machineName(definition.own.machine) !== name))
        throw new TypeError(`calls["${name}"] must be what ${name}({…}) returns`);
      if (machine !== root.machine && !definition && requiredHandlers(machine).length > 0)
        throw new TypeError(`${machineName(root.machine)} can come to play ${name}, so it needs calls["${name}"]`);
      this.codes.set(name, machine === root.machine ? root : new MachineCode(machine, definition?.own.handlers ?? {}));
    }
    const tables = tablesOf(machines);
    this.callbacks = tables.callbacks.map(({ machine, group, key }) => this.of(machine).callback(key, group));
    const has = this.callbacks.map((callback) => callback !== undefined);
    this.program = { ...tables, has, outside: outsideAmong(this.callbacks, tables) };
    this.observesMessages = tables.callbacks.some(
      ({ group }, number) => (group === "on" || group === "sent") && this.callbacks[number],
    );
  }

  of(machine: Machine): MachineCode {
    const code = this.codes.get(machineName(machine));
    if (!code) throw new Error(`the generated code lacks the machine ${machineName(machine)}; generate it again`);
    return code;
  }
}

function outsideAmong(
  callbacks: RoleCode["callbacks"],
  { moves, callbacks: names }: Pick<Program, "moves" | "callbacks">,
): Program["outside"] {
  const outside = new Set<number>();
  for (const [number, { machine, group, key }] of names.entries()) {
    if (!isOutside(callbacks[number])) continue;
    if (!moves.some(({ handler }) => handler === number))
      throw new TypeError(
        `${group ? `${group}.` : ""}${key} of ${machineName(machine)} makes no choice, so it cannot be outside`,
      );
    outside.add(number);
  }
  return outside.size > 0 ? outside : undefined;
}

interface Definition {
  readonly machines: readonly [Machine, ...Machine[]];
  readonly own: MachineCode;
  code?: RoleCode;
}

const definitions = new WeakMap<object, Definition>();
// Generated code can get its own copy of this module, as when a loader makes CommonJS of it. So a role holds plain data.
const MACHINES = Symbol.for("psc-lang/v1/machines");
const HANDLERS = Symbol.for("psc-lang/v1/handlers");

function definitionOf(role: object): Definition | undefined {
  const known = definitions.get(role);
  if (known) return known;
  const machines = machinesOf(role);
  const handlers: unknown = machines && Reflect.get(role, HANDLERS);
  if (!machines || typeof handlers !== "object" || !handlers) return undefined;
  const definition = { machines, own: new MachineCode(machines[0], handlers) };
  definitions.set(role, definition);
  return definition;
}

/** The role's own machine comes first, then those of the calls that it can come to be in. */
export function defineRole<S extends Pick<Shape, "name">>(
  name: S["name"],
  machines: readonly [Machine, ...Machine[]],
): <Input, Data>(handlers: object) => Role<S, Input, Data> {
  const factory = (handlers: object = {}): { name: S["name"] } => {
    const role = Object.defineProperties(
      { name },
      { [MACHINES]: { value: machines }, [HANDLERS]: { value: handlers } },
    );
    // A missing handler is reported here, where it was left out.
    definitionOf(role);
    return role;
  };
  return Object.defineProperty(factory, MACHINES, { value: machines });
}

export function codeOf(role: AnyRole): RoleCode {
  const definition = definitionOf(role);
  if (!definition) throw new TypeError("expected a role with its handlers, such as Purchase.Buyer({…})");
  return (definition.code ??= new RoleCode(definition.machines, definition.own));
}

/** The machines behind one of the functions that generated code exports. */
export function machinesOf(factory: object): Definition["machines"] | undefined {
  return (Object(factory) as { [MACHINES]?: Definition["machines"] })[MACHINES];
}

export function movesOf({ views }: Machine): Move[] {
  return Object.values(views).flatMap(({ moves }) => moves ?? []);
}

function requiredHandlers(machine: Machine): string[] {
  return [...new Set(movesOf(machine).flatMap(({ handler }) => handler ?? []))];
}
