// Changes a specification that passes until it only just does. That is where a fault could slip through.
import { analyse } from "../../src/compiler/analyse.js";
import { parse } from "../../src/syntax/parse.js";
import type { Located } from "../../src/syntax/tree.js";
import { statesIn, transitionsOf } from "../reference/chart.js";
import { parsed } from "../reference/parsed.js";
import type { Dice } from "../reference/random/dice.js";
import { interruptsOf, isRegion, keeperOf } from "../reference/regions.js";
import { targetsOf, withoutEach } from "./shrink.js";

/** One agent is told less, two messages become one, or a way is added or leads elsewhere. */
function varied(text: string, dice: Dice): string | undefined {
  const protocol = dice.one(parsed(text).protocols);
  const states = statesIn(protocol.states);
  const transitions = states.flatMap((state) => [...transitionsOf(state), ...interruptsOf(state)]);
  const sends = transitions.flatMap(({ events }) =>
    events.flatMap(({ acts }) => acts.filter((act) => act.kind === "send")),
  );
  if (sends.length === 0) return undefined;
  const put = ({ span }: Located, piece: string) => text.slice(0, span.start) + piece + text.slice(span.end);
  const textOf = ({ span }: Located) => text.slice(span.start, span.end);
  const place = () => dice.one([...states, ...protocol.finals]).name.text;
  const [send, transition] = [dice.one(sends), dice.one(transitions)];
  const fewer = sends.flatMap(({ to }) => (to.kind === "union" ? [...withoutEach(text, to.of)] : []));
  const alike = sends.filter((other) => other !== send && textOf(other.to) === textOf(send.to));
  const ordinary = states.flatMap(transitionsOf);
  return dice.one<() => string | undefined>([
    () => dice.one(fewer),
    () => dice.one(fewer),
    () => dice.one(fewer),
    () => put(send.message, dice.one(alike.length > 0 ? alike : sends).message.text),
    () => put(send.message, dice.one(alike.length > 0 ? alike : sends).message.text),
    () => put(send, `decides d${dice.between(0, 2)}`),
    () => put(send.to, dice.one(protocol.roles).name.text),
    () => dice.one([...withoutEach(text, transition.events)]),
    () => dice.one([...withoutEach(text, transition.events)]),
    () => put(dice.one(states.flatMap(targetsOf)), place()),
    () => put(transition, `${textOf(transition)}\n${transition.events[0]!.sender.text} decides other -> ${place()}`),
    () =>
      ordinary[0] && put(transition, `${textOf(transition)}\n${textOf(dice.one(ordinary).events[0]!)} -> ${place()}`),
    () =>
      put(
        transition,
        `${textOf(transition)}\ninterrupt ${transition.events[0]!.sender.text} decides stop -> ${place()}`,
      ),
  ])();
}

/** Any state gets an interrupt, if need be by way of a parent. That brings regions to what other generators write. */
export function withInterrupt(text: string, dice: Dice): string {
  const { protocols, messages } = parsed(text);
  const protocol = dice.one(protocols);
  const states = statesIn(protocol.states);
  const state = dice.one(states);
  const { body, name, span, keeper: written } = state;
  const roles = protocol.roles.map((role) => role.name.text);
  const singles = protocol.roles.flatMap((role) => (role.size === undefined ? role.name.text : []));
  const own = body.kind === "each" ? [body.hub.text] : transitionsOf(state).map(({ events }) => events[0]!.sender.text);
  const keeper = isRegion(state) ? keeperOf(state) : dice.one(own.length > 0 && dice.chance(0.7) ? own : singles);
  const failed = dice.chance(0.35) ? dice.one(roles) : undefined;
  const send = (to: readonly string[]) =>
    to.length > 0 && messages.length > 0 ? `${dice.one(messages).name.text} to {${to.join(", ")}}` : "decides stop";
  const told = dice.some(roles, dice.one([0, 0.5, 1, 1])).filter((role) => role !== keeper && role !== failed);
  const asker = dice.one(singles);
  const first = failed
    ? `when failed(${failed}): `
    : asker !== keeper && dice.chance(0.4)
      ? `${asker} ${send([keeper])} then `
      : "";
  const target = dice.one([...states, ...protocol.finals, ...protocol.finals]).name.text;
  const line = `interrupt ${first}${keeper} ${send(told)} -> ${target}`;

  const open = text.indexOf("{", state.among?.span.end ?? name.span.end);
  const rest = text.slice(open + 1, span.end - 1);
  const inside = body.kind === "choice" ? rest : `initial state ${name.text}Inside {${rest}}`;
  return `${text.slice(0, open)}${written ? "" : `with ${keeper} `}{\n${line}\n${inside}}${text.slice(span.end)}`;
}

/** Keeps each change after which it still passes and every state is still reached. Also gives those that were refused. */
export function vary(text: string, dice: Dice, tries: number, change = varied): { passing: string; refused: string[] } {
  const unreached = ({ diagnostics }) => diagnostics.filter(({ code }) => code === "unreachable-state").length;
  const most = unreached(analyse({ path: "spec.psc", text }));
  const refused: string[] = [];
  for (let left = tries; left > 0; left--) {
    const source = { path: "spec.psc", text: change(text, dice) ?? text };
    if (source.text === text || parse(source).diagnostics.length > 0) continue;
    const compilation = analyse(source);
    if (compilation.ok && unreached(compilation) <= most) text = source.text;
    else if (!compilation.ok && compilation.analysis) refused.push(source.text);
  }
  return { passing: text, refused };
}
