import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { format } from "../../src/index.js";
import { seeded } from "../../src/runtime/random.js";
import { parse } from "../../src/syntax/parse.js";
import { wordy } from "../codegen/awkward.js";
import { randomSpec } from "../reference/random-spec.js";
import { scale } from "../scale.js";

const formatted = (text: string) => format({ path: "a.psc", text }).text;
const parsed = (text: string) => parse({ path: "a.psc", text });
const treeOf = (text: string) =>
  JSON.stringify(parsed(text).file, (key, value) =>
    key === "span" || key === "head" || key === "source" ? undefined : value,
  );
const commentsOf = (text: string) => parsed(text).comments.map(({ start, end }) => text.slice(start, end));
const read = (folder: string) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".psc"))
    .map((name) => readFileSync(`${folder}/${name}`, "utf8"));
const samples = [
  ...read("specs"),
  ...read("test/conformance/rules"),
  ...read("test/conformance/interrupts"),
  wordy,
  ...[1, 2, 3, 4].map((seed) => randomSpec(seed, { calls: true, groups: true })),
].filter((text) => parsed(text).diagnostics.length === 0);

test("the style", () => {
  const text = `import{a,b,}from"x.psc";type T={n?:int(-5..-1)[],e:"a"|"b",r:{}}


  message call ( /// why
  from:T );protocol P(service A,G[1..],){ // roles
  initial state S among{A,G}{when 2*count(G-A)>=3 and count(G)<9:A call to{G}and picks some W[0..]in G->E;}state Empty{}
  /* both */ state E{each m in G with A within 5s{A then to m then{m and to A into Y;}}->C}

  state C{call Q(A,G)and Q(A,W){(X,_)->D}}final D,F property Z:always not(Q.X or A knows(sent call))
  // last
  }`;
  expect(formatted(text)).toBe(`import { a, b } from "x.psc"
type T = { n?: int(-5..-1)[], e: "a" | "b", r: {} }

message call(
  /// why
  from: T,
)

protocol P(service A, G[1..]) { // roles
  initial state S among {A, G} {
    when 2 * count(G - A) >= 3 and count(G) < 9: A call to {G} and picks some W[0..] in G -> E
  }
  state Empty {}
  /* both */ state E {
    each m in G with A within 5s {
      A then to m then {
        m and to A into Y
      }
    } -> C
  }

  state C {
    call Q(A, G) and Q(A, W) {
      (X, _) -> D
    }
  }
  final D, F
  property Z: always not (Q.X or A knows (sent call))
  // last
}
`);
});

test("a long transition breaks before each event", () => {
  const event = `Sender ${"m".repeat(40)} to Recipient`;
  expect(formatted(`protocol P(A) { state S { ${event} then ${event} -> S } }`)).toContain(
    `    ${event}\n      then ${event} -> S\n`,
  );
});

test("the specifications are formatted", () => {
  for (const text of read("specs")) expect(formatted(text)).toBe(text);
});

test("with comments and line breaks anywhere, it keeps them and the meaning, and is stable", () => {
  const random = seeded(1);
  const gaps = [
    " // a\n",
    "\n// b\n",
    " /* c */ ",
    "\n\n/* d\n e */\n",
    "\n/// f\n",
    " /// g\n",
    "\n\n\n",
    "\n/* h */ ",
  ];
  for (let round = 0; round < 2 * scale; round++)
    for (const sample of samples) {
      let text = sample;
      for (const { startOffset, image } of parsed(sample).tokens.toReversed()) {
        const gap = random() < 0.08 ? gaps[Math.floor(random() * gaps.length)]! : "";
        // A `///` before a separator documents nothing, and the separator may go.
        if (!(gap.includes("///") && ";,".includes(image)))
          text = text.slice(0, startOffset) + gap + text.slice(startOffset);
      }
      const once = formatted(text);
      expect(commentsOf(once)).toEqual(commentsOf(text));
      expect(treeOf(once)).toBe(treeOf(text));
      expect(formatted(once)).toBe(once);
    }
});

test("layout makes no difference", () => {
  for (const sample of samples) {
    const words = parsed(sample).tokens.map(({ startOffset, end }) => sample.slice(startOffset, end));
    expect(formatted(words.join("\n\t"))).toBe(formatted(words.join(" ")));
  }
});

test("CRLF stays, and a syntax error changes nothing", () => {
  expect(formatted("message  a\r\nmessage b")).toBe("message a\r\nmessage b\r\n");
  expect(format({ path: "a.psc", text: "message  (" })).toMatchObject({
    text: "message  (",
    findings: [{ code: "syntax" }],
  });
});

test("a region", () => {
  const [long, longer] = ["W".repeat(60), "X".repeat(60)];
  const text = `protocol P(K){state R among{K,A}with K{interrupt when failed ({A,B,}):K m to A->R;interrupt go to K->R
  interrupt when failed(${long}-${longer}):K m to A then A m to K->R interrupt A m to K->R}state S with K{}}`;
  expect(formatted(text)).toBe(`protocol P(K) {
  state R among {K, A} with K {
    interrupt when failed({A, B}): K m to A -> R
    interrupt go to K -> R
    interrupt when failed(
      ${long} - ${longer}
    ):
      K m to A
      then A m to K -> R
    interrupt A m to K -> R
  }
  state S with K {}
}
`);
});
