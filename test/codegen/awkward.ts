// Specifications whose names and text could break the code that is generated from them.
export const NAMES = [
  ..."class constructor __proto__ init on psc Data Input Object toString default undefined Uint8Array".split(" "),
  ..."calls NoInfer Größe 名前".split(" "),
];

/** One name as a protocol, role, state, final, message and field, with a type of that name beside it. */
export const named = (name: string) => `
  import { Holder } from "./types.psc"
  protocol ${name}(${name}, Other) {
    message ${name}(${name}: Holder, raw?: bytes)
    initial state ${name} { ${name} ${name} to Other -> Done }
    final Done
  }`;

export const namedTypes = (name: string) => ({
  "./types.psc": `type ${name} = { ${name}: int }\ntype Holder = ${name}[]`,
});

export const TEXT = "\" ' \\ */ </script> <!-- `${x}` {{x}} {{name}} $& @ts-nocheck";

export const wordy = `
  /// ${TEXT}
  type Word = ${JSON.stringify(TEXT)} | "plain"
  /// ${TEXT}
  /// */ throw new Error("escaped"); /*
  message say(
    /// ${TEXT}
    word: Word,
    inner?: {
      /// ${TEXT}
      tree: Tree
    }
  )
  type Tree = { children: Tree[], forest?: Forest }
  type Forest = Tree[]
  /// ${TEXT}
  protocol Talk(
    /// ${TEXT}
    A, B) {
    /// ${TEXT}
    initial state Start {
      /// ${TEXT}
      A say to B -> Done
    }
    final Done
  }`;

const side = (other: string) =>
  `subprotocol Step(A, B) { message m(x: ${other}) initial state S { A m to B -> Done } final Done }`;
const wrapper = (name: string, type: string) =>
  `${side(type)}\nsubprotocol ${name}(A, B) { initial state S { call Step(A, B) } final Done }`;

/** Two protocols that are both called `Step`. */
export const twinFiles = { "./left.psc": wrapper("Left", "int"), "./right.psc": wrapper("Right", "string") };
export const twins = `
  import { Left } from "./left.psc"
  import { Right } from "./right.psc"
  protocol Both(A, B) {
    initial state One { call Left(A, B) { Done -> Two } }
    state Two { call Right(A, B) }
    final Done
  }`;
