// Random properties, and protocols in which much lies behind a guard or deep in a recursion.
import { Dice } from "../reference/random/dice.js";

/** With `agents`, they may speak of what agents have got, and know. */
export function randomFormulas(seed: number, file, count: number, agents = false): string[] {
  const dice = new Dice(seed);
  const namesOf = ({ states, finals }) => [
    ...states.flatMap((state) => [state.name.text, ...namesOf({ states: state.body.states ?? [], finals: [] })]),
    ...finals.map(({ name }) => name.text),
  ];
  const [root] = file.protocols;
  const qualified: string[] = file.protocols.flatMap((one) => namesOf(one).map((name) => `${one.name.text}.${name}`));
  const messages: string[] = file.messages.map(({ name }) => name.text);
  const role = () => dice.one<any>(root.roles).name.text;
  const atom = () =>
    dice.one([
      dice.one(namesOf(root)),
      dice.one(qualified),
      `once ${dice.one(qualified)}`,
      ...(messages.length > 0 ? [`sent ${dice.one(messages)}`] : []),
      ...(messages.length > 0 && agents ? [`${role()} got ${dice.one(messages)}`] : []),
    ]);
  const fact = () => (agents && dice.chance(0.3) ? `${role()} knows ${dice.one(["", "not "])}${atom()}` : atom());
  const any = (depth: number): string => {
    if (depth === 0) return fact();
    if (dice.chance(0.3)) return `(${any(depth - 1)} ${dice.one(["and", "or", "implies"])} ${any(depth - 1)})`;
    return `${dice.one(["not", "always", "possibly", "eventually"])} ${any(depth - 1)}`;
  };
  const shapes = [
    () => `always not ${fact()}`,
    () => `always not (${fact()} and ${fact()})`,
    () => `possibly (${fact()} and ${dice.one(["", "not "])}${fact()})`,
    () => `always (${fact()} implies ${dice.one(["", "possibly", "eventually", "always"])} ${any(dice.one([0, 1]))})`,
    ...(agents
      ? [
          () =>
            `always (${atom()} implies ${dice.one(["", "eventually"])} ${root.roles.at(-1).name.text} knows ${atom()})`,
        ]
      : []),
    () => any(3),
    () => any(4),
  ];
  return Array.from({ length: count }, () => dice.one(shapes)());
}

/** Two guards, one after the other, on the outcome of a vote. Its last member can matter up to a size of 6. */
export function randomVote(seed: number): string {
  const dice = new Dice(seed);
  const test = () =>
    `count(${dice.one(["Ayes", "Noes", "G - Ayes"])}) ${dice.one([">=", ">=", "=="])} ${dice.between(1, 3)}`;
  const guard = () => (dice.chance(0.4) ? `${test()} and ${test()}` : test());
  const told = dice.one(["L", "{L, G}"]);
  return `message ask; message aye; message no; message a; message b; message c; message d
protocol P(H, L, G[1..]) {
  initial state Asking {
    each m in G with H ${told === "L" ? dice.one(["", "within 1s"]) : ""} { call Ask(H, m) { Aye into Ayes No into Noes } } -> First
  }
  state First { when ${guard()}: H a to ${told} -> Second; otherwise: H b to ${told} -> Second }
  state Second { when ${test()}: H c to ${told} -> High; otherwise: H d to ${told} -> Low }
  final High, Low
}
subprotocol Ask(X, Y) {
  initial state Start { X ask to Y -> Asked }
  state Asked { Y aye to X -> Aye; Y no to X -> No }
  final Aye, No
}`;
}

/** Each return leads to the next final, so the last needs a depth of up to 6. */
export function randomTower(seed: number): string {
  const dice = new Dice(seed);
  const finals = Array.from({ length: dice.between(2, 6) }, (_, level) => `F${level}`);
  const next = (level: number) => finals[level + 1] ?? finals[level];
  return `message down; message floor; message up; message never
protocol P(A, B) {
  initial state Start { A down to B -> Below; A floor to B then B up to A -> F0 }
  state Below { call P(${dice.one(["A, B", "B, A"])}) { ${finals.map((final, level) => `${final} -> ${next(level)}`).join("; ")} } }
  final ${finals.join(", ")}
}`;
}

/** Calls side by side, whose order and whose finals a property may or may not notice. */
export function randomFan(seed: number): string {
  const dice = new Dice(seed);
  const lines = dice.one(["_ -> Even", "(Aye, _) -> Odd; _ -> Even", "(Aye, Aye) -> Odd; (No, No) -> Odd; _ -> Even"]);
  const callee = (name: string, [ask, aye, no]: string) => `subprotocol ${name}(X, Y) {
  initial state Start { X ${ask} to Y -> Asked }
  state Asked { Y ${aye} to X -> Aye; Y ${no} to X -> No }
  final Aye, No
}`;
  return `message a; message b; message c; message d; message e; message f; message g
protocol P(H, A, B, L) {
  initial state Asking { call Q(H, A) and ${dice.one(["Q", "R", "R"])}(H, B) { ${lines} } }
  state Odd { H g to L -> Done }
  state Even { H decides stop -> Done }
  final Done
}
${callee("Q", "abc")}
${callee("R", "def")}`;
}
