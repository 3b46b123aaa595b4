// The arguments of a move: what it takes, and reading them from JSON.
import { counted } from "../diagnostics/terminal.js";
import type { Move, Pick, Send } from "../machine/machine.js";
import { resolved, type PayloadType } from "../machine/payload-type.js";
import { Invalid } from "../runtime/payload/coder.js";
import { faultInNames } from "./cast.js";
import { fromJson } from "./json-payload.js";
import { invalid, type Problem } from "./problem.js";

export type Parameter = Send | Pick;

export function parametersOf({ takes = [], acts }: Move): Parameter[] {
  return takes.flatMap((index) => {
    const act = acts[index];
    return act && !("decides" in act) ? act : [];
  });
}

/** Payloads at the end can be left out if all their fields can. */
export function leastArguments(parameters: readonly Parameter[]): number {
  const isNeeded = (parameter: Parameter): boolean => {
    const type = resolved(typeOf(parameter));
    return typeof type === "string" || !("fields" in type) || type.fields.some(({ optional }) => !optional);
  };
  return parameters.findLastIndex(isNeeded) + 1;
}

/** Throws a `Problem`. */
export function readArguments(move: Move, given: readonly unknown[]): unknown[] {
  const parameters = parametersOf(move);
  if (given.length > parameters.length || given.length < leastArguments(parameters)) {
    const wanted = parameters.length === 0 ? "" : ` (${parameters.map(describe).join("; ")})`;
    const takes = `${move.name} takes ${counted(parameters.length, "argument")}${wanted}`;
    throw invalid("arguments", ["arguments"], `${takes}, but was given ${given.length}.`);
  }
  return parameters.slice(0, given.length).map((parameter, index) => {
    try {
      const value = fromJson(typeOf(parameter), given[index]);
      const fault = "pick" in parameter ? faultInNames([value].flat()) : undefined;
      if (fault !== undefined) throw new Invalid(`cannot be that: ${fault}`);
      return value;
    } catch (error) {
      if (!(error instanceof Invalid)) throw error;
      const path = nameOf(parameter) + error.path;
      throw invalid(path, ["arguments", index, ...(error.steps ?? []).toReversed()], `${path} ${error.message}.`);
    }
  });
}

/** The runtime has refused the agents of a pick. It says which pick only in words. */
export function invalidPick(move: Move, { message }: RangeError): Problem {
  const parameters = parametersOf(move);
  const picks = parameters.filter((parameter) => "pick" in parameter);
  const [only] = picks.length === 1 ? picks : [];
  if (!only) return invalid("arguments", ["arguments"], `${message}.`);
  return invalid(only.pick, ["arguments", parameters.indexOf(only)], `${message}.`);
}

const NAMES: PayloadType = { list: "string" };

function typeOf(parameter: Parameter): PayloadType {
  if ("send" in parameter) return parameter.send.payload;
  return parameter.least === undefined ? "string" : NAMES;
}

function nameOf(parameter: Parameter): string {
  return "send" in parameter ? parameter.send.name : parameter.pick;
}

export function describe(parameter: Parameter): string {
  if ("send" in parameter) return `the payload of ${parameter.send.name}`;
  return `${parameter.least === undefined ? "an agent's name" : "a list of agents' names"} for ${parameter.pick}`;
}
