// A view's moves, as a machine has them.
import type * as joint from "../joint/model.js";
import { termsOf } from "../joint/sets.js";
import { handlerKey } from "../machine/keys.js";
import type * as machine from "../machine/machine.js";
import type { Catalogue } from "./catalogue.js";
import { chooserName, moveNames } from "./naming.js";
import type { Module } from "./position.js";
import { timerName } from "./timers.js";
import type { Move, View } from "./view.js";

export interface MoveContext {
  readonly catalogue: Catalogue;
  nameOf(view: View): string;
  interruptHandler(module: Module, region: joint.Region): string;
  circle(protocol: joint.Protocol, act: joint.Act): machine.Circle | undefined;
  /** What the message carries, or with none, the notices that go alone. */
  tells(transitions: readonly joint.Transition[], message: joint.Message | undefined): machine.Tell[] | undefined;
}

export function setOf(set: joint.AgentSet): machine.AgentSet {
  if (set.kind === "name") return set.name.text;
  if (set.kind === "difference") return { of: setOf(set.left), without: setOf(set.right) };
  const [only, ...more] = termsOf(set).map(setOf);
  return only !== undefined && more.length === 0 ? only : { union: termsOf(set).map(setOf) };
}

/** How each move is named and chosen. */
interface Choice {
  readonly name: string;
  readonly forced: boolean;
  readonly handler: string | undefined;
}

/** In the view of a region, `chooser` is the handler of the moves that are not forced. */
function choicesOf(view: View, moves: readonly Move[], chooser: string | undefined): Choice[] {
  const names = moveNames(moves);
  const isPrompted = ({ transition: { trigger } }: Move): boolean =>
    trigger?.kind !== "after" && trigger?.kind !== "failed";
  const guarded = moves.filter(isPrompted).every(({ transition }) => transition.trigger);
  const free = moves.flatMap((move, index) => (isPrompted(move) ? [names[index] ?? ""] : []));
  const asked = view.region ? chooser : chooserName(view, free);
  return moves.map((move, index) => {
    const [name, { event }] = [names[index] ?? "", move.transition];
    const forced = guarded || !isPrompted(move) || event.acts.length === 0;
    return { name, forced, handler: forced ? (argumentsOf(event).length > 0 ? handlerKey(name) : undefined) : asked };
  });
}

/** The keys of the views' handlers, but for those that choose an interrupt. */
export function handlersBesideInterrupts(views: Iterable<View>): Set<string | undefined> {
  const choices = [...views].flatMap((view) =>
    view.action?.kind === "send" ? choicesOf(view, view.action.moves, undefined) : [],
  );
  return new Set(choices.map(({ handler }) => handler));
}

export function movesOf(view: View, moves: readonly Move[], context: MoveContext): machine.Move[] {
  const { protocol, protocolName } = view.module;
  const choices = choicesOf(view, moves, view.region && context.interruptHandler(view.module, view.region));
  // All the moves of a view are one agent's, under whatever names.
  const tested = moves.flatMap(({ transition: { trigger } }, index) => (trigger?.kind === "when" ? [index] : []));

  return moves.map(({ transition: { trigger, event, notices }, steps, to }, index) => {
    const { name = "", forced, handler } = choices[index] ?? {};
    const takes = argumentsOf(event);
    const transitions = steps.flatMap(({ transition }) => transition ?? []);
    const timer = trigger?.kind === "after" ? trigger.timer : undefined;
    return {
      name,
      handler,
      forced: forced || undefined,
      sender: event.sender.text,
      when: trigger?.kind === "when" ? trigger.tests.map(testOf) : undefined,
      otherwise: trigger?.kind === "otherwise" ? tested : undefined,
      after: timer && {
        name: `${protocolName}.${timer.state.name}`,
        milliseconds: timer.milliseconds,
        timer: timerName(protocol, timer),
      },
      ...(trigger?.kind === "failed" && { failed: setOf(trigger.agents) }),
      acts: event.acts.map((act) => actOf(act, protocol, transitions, context)),
      ...(notices.length > 0 && {
        notices: notices.map((notice) => ({ to: notice.to, label: notice.label })),
        tells: context.tells(transitions, undefined),
      }),
      takes: takes.length > 0 ? takes : undefined,
      to: context.nameOf(to),
    };
  });
}

/** In the order written: in `m to one w`, the message comes before the pick. */
function argumentsOf({ acts }: joint.Event): number[] {
  return acts.flatMap((act, index) => {
    if (act.kind !== "send") return act.kind === "pick" && !act.addressed ? [index] : [];
    const before = acts[index - 1];
    return [
      ...(act.message.fields.length > 0 ? [index] : []),
      ...(before?.kind === "pick" && before.addressed ? [index - 1] : []),
    ];
  });
}

function actOf(
  act: joint.Act,
  protocol: joint.Protocol,
  transitions: readonly joint.Transition[],
  context: MoveContext,
): machine.Act {
  if (act.kind === "decides") return { decides: act.word };
  if (act.kind === "pick") {
    const { name, from, size } = act.pick;
    return { pick: name.text, from: from && setOf(from), least: size };
  }
  return {
    send: context.catalogue.message(act.message),
    to: termsOf(act.to).map(setOf),
    circle: context.circle(protocol, act),
    tells: context.tells(transitions, act.message),
  };
}

function testOf({ left, operator, right }: joint.Test): machine.Test {
  const amount = ({ times, of }: joint.Test["left"]): machine.Amount => (of ? { times, count: setOf(of) } : times);
  return { left: amount(left), is: operator, right: amount(right) };
}
