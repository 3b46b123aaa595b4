// Specifications that are large in one direction each.

const lines = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => line(index)).join("\n");

/** A bargain that goes on for so many states, each with a way on, a way back and a way out. */
export function manyStates(count: number, name = "Long"): string {
  const state = (index: number): string => {
    const [speaker, hearer] = index % 2 === 0 ? ["A", "B"] : ["B", "A"];
    return `  ${index === 0 ? "initial " : ""}state S${index} {
    ${speaker} offer to ${hearer} -> ${index + 1 < count ? `S${index + 1}` : "Done"}
    ${speaker} retract to ${hearer} -> S${index > 0 ? index - 1 : 1}
    ${speaker} quit to ${hearer} -> Done
  }`;
  };
  return `protocol ${name}(A, B) {\n  message offer(price: int)\n  message retract\n  message quit\n${lines(count, state)}\n  final Done\n}\n`;
}

/** Each but the first is called by another. */
export function manyProtocols(count: number): string {
  const protocol = (index: number): string => {
    const callees = [2 * index + 1, 2 * index + 2].filter((callee) => callee < count);
    return `${index === 0 ? "" : "sub"}protocol P${index}(A, B) {
  initial state Start { A ask to B -> Asked }
  state Asked { B answer to A -> Done${callees.map((callee) => `; B detour${callee % 2} to A -> Call${callee}`).join("")} }
${callees.map((callee) => `  state Call${callee} { call P${callee}(A, B) { _ -> Start } }\n`).join("")}  final Done
}`;
  };
  return `message ask(text: string); message answer; message detour0; message detour1\n${lines(count, protocol)}\n`;
}

/** Each imports the same library. */
export function manyFiles(count: number): Record<string, string> {
  const file = (index: number): string =>
    `import { Price } from "./library.psc"\n${manyStates(10, `File${index}`).replace("price: int", "price: Price")}`;
  const files = Array.from({ length: count }, (_, index) => [`file${index}.psc`, file(index)] as const);
  return { "library.psc": "type Price = int(0..)\n", ...Object.fromEntries(files) };
}

/** A hub asks each of its workers in turn, and may then begin again. */
export function manyRoles(count: number): string {
  const workers = Array.from({ length: count - 1 }, (_, index) => `W${index}`).join(", ");
  const states = (
    index: number,
  ): string => `  ${index === 0 ? "initial " : ""}state Ask${index} { Hub task to W${index} -> Wait${index} }
  state Wait${index} { W${index} result to Hub -> Ask${index + 1}; W${index} failure to Hub -> Ask${index + 1} }`;
  return `protocol Farm(Hub, ${workers}) {
  message task; message result; message failure; message again; message stop
${lines(count - 1, states)}
  state Ask${count - 1} { Hub again to {${workers}} -> Ask0; Hub stop to {${workers}} -> Done }
  final Done
}\n`;
}

/** Numbers below a bound, the same on every run. */
function dice(seed: number): (bound: number) => number {
  let state = seed;
  return (bound) => (state = (state * 48_271) % 0x7fffffff) % bound;
}

export interface Careless {
  readonly states: number;
  readonly roles: number;
  /** How far a branch may jump, forwards or back. */
  readonly reach: number;
  /** One state in so many is a call. */
  readonly callEvery?: number;
  /** The states are those of a subprotocol, after which the caller goes on. */
  readonly called?: boolean;
}

/**
 * Senders and recipients are drawn with no regard to who saw what, and a third of the states branch. With `told`,
 * every event goes to every role under a name of its own, so that it passes with no notices.
 */
export function careless({ states, roles, reach, callEvery = Infinity, called }: Careless, told = false): string {
  const draw = dice(states + roles);
  const names = Array.from({ length: roles }, (_, index) => `R${index}`);
  const another = (role: number): number => (role + 1 + draw(roles - 1)) % roles;
  const state = (index: number): string => {
    const head = `  ${index === 0 ? "initial " : ""}state S${index}`;
    const next = index + 1 < states ? `S${index + 1}` : "Done";
    const sender = draw(roles);
    if (index % callEvery === callEvery - 1) {
      const pair = [`R${sender}`, `R${another(sender)}`];
      const callers = new Set([...pair, ...(told ? names : [])]);
      return `${head} { call Ask(${[...callers].join(", ")}) { Yes -> ${next}; No -> Done } }`;
    }
    const jump = (): string =>
      draw(8) === 0 ? "Done" : `S${Math.min(states - 1, Math.max(0, index - reach + draw(2 * reach + 1)))}`;
    const targets = draw(3) === 0 ? [next, jump()] : [next];
    const first = draw(12);
    const transitions = targets.map((target, branch) => {
      const to = another(sender);
      return `R${sender} m${(first + branch) % 12} to ${told ? `{${names.join(", ")}}` : `R${to}`} -> ${target}`;
    });
    return `${head} { ${transitions.join("; ")} }`;
  };
  const callees = ["A", "B", ...(told ? names.slice(2) : [])].join(", ");
  const [toA, toB] = told ? [`{${callees}}`, `{${callees}}`] : ["A", "B"];
  const callee = `subprotocol Ask(${callees}) {
  initial state Start { A m0 to ${toB} -> Asked }
  state Asked { B m1 to ${toA} -> Yes; B m2 to ${toA} -> No }
  final Yes, No
}
`;
  const head = `(${names.join(", ")})${told ? "" : " with notices"}`;
  const caller = `protocol Caller${head} {
  initial state Start { call Careless(${names.join(", ")}) { Done -> Last } }
  state Last { R0 m0 to ${told ? `{${names.join(", ")}}` : "R1"} -> Over }
  final Over
}
`;
  return `${lines(12, (index) => `message m${index}`)}
${called ? `${caller}sub` : ""}protocol Careless${head} {
${lines(states, state)}
  final Done
}
${callEvery <= states ? callee : ""}`;
}
