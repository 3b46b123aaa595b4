// Makes the object that `begin` and `attach` give.
import { picksOf, type Agents } from "../../../machine/agents.js";
import { memberKey } from "../../../machine/keys.js";
import { textOf } from "../../abandonment.js";
import type { Program } from "../../program/program.js";
import type { Shape } from "../role.js";
import type { Choices, Handle } from "./handle.js";
import { movesIn, offersTo } from "./open-choices.js";
import type { Watcher } from "./watcher.js";

/** The handle hears of every event that is announced after this call. The program gives `send` its names. */
export async function openHandle(watcher: Watcher, program: Program): Promise<Handle> {
  const { display } = watcher;
  const handle: Handle = {
    id: watcher.id,
    get moves() {
      return display.snapshot().moves;
    },
    send: sendOf(watcher, program, undefined),
    events: display.eventsFromNow(),
    get outcome() {
      return display.outcome;
    },
    dialogue(member) {
      if (typeof member !== "string") throw new TypeError("dialogue takes an agent's name");
      return {
        get moves() {
          return movesIn(offersTo(watcher.display.offers, member));
        },
        send: sendOf(watcher, program, member),
      };
    },
    snapshot: () => display.snapshot(),
    subscribe: (listener) => display.subscribe(listener),
    abort: (reason = "") => watcher.abort(textOf(reason)),
  };
  await watcher.caughtUp();
  return handle;
}

function sendOf(watcher: Watcher, program: Program, member: string | undefined): Choices<Shape>["send"] {
  const methods = [...picksByMove(program)].map(([move, picks]) => {
    const method = (...values: unknown[]): Promise<void> => watcher.send(move, values, member);
    const get = (): Record<string, Agents> => {
      const [only, other] = offersTo(watcher.display.offers, member).filter(({ candidates }) => candidates.has(move));
      const open = other ? undefined : only?.candidates.get(move);
      // The lists are the conversation's own.
      return Object.fromEntries([...picks].map((pick) => [pick, [...(open?.[pick] ?? [])]]));
    };
    return [move, picks.size > 0 ? Object.defineProperty(method, "candidates", { get }) : method] as const;
  });
  return Object.freeze(Object.fromEntries(methods));
}

const knownPicks = new WeakMap<Program, Map<string, Set<string>>>();

/** Every move that has a handler, since the types cannot tell which handlers are `outside`. */
function picksByMove(program: Program): ReadonlyMap<string, ReadonlySet<string>> {
  let byMove = knownPicks.get(program);
  if (byMove) return byMove;
  knownPicks.set(program, (byMove = new Map<string, Set<string>>()));
  for (const { source, handler } of program.moves) {
    if (handler === undefined) continue;
    const picks = picksOf(source).map(({ pick }) => memberKey(pick));
    byMove.set(source.name, new Set([...(byMove.get(source.name) ?? []), ...picks]));
  }
  return byMove;
}
