import { expect, test } from "vitest";
import { playedRole, playedRoles } from "../../src/compiler/played-role.js";
import { fromJson, toJson } from "../../src/gateway/json-payload.js";
import { sentBy } from "../../src/gateway/role.js";
import { schemaOf } from "../../src/gateway/schema.js";
import { Invalid, MAX_PAYLOAD } from "../../src/runtime/payload/coder.js";
import { randomPayload } from "../../src/runtime/payload/random-payload.js";
import { seeded } from "../../src/runtime/random.js";
import { scale } from "../scale.js";
import { compiled, expectProblem, network } from "./support.js";
import { validatorOf } from "./validator.js";

const fields = {
  text: "string",
  short: "string(2..3)",
  truth: "bool",
  whole: "int",
  small: "int(-2..5)",
  number: "float",
  share: "float(0..1)",
  positive: "float(0..)",
  blob: "bytes",
  hash: "bytes(4..4)",
  few: "bytes(2..6)",
  tiny: "bytes(..1)",
  time: "timestamp",
  anything: "json",
  word: '"a" | "b"',
  list: "(bytes | null)[1..2]",
  map: "{ [string]: timestamp }",
  record: "{ a: int, b?: bytes, constructor?: string }",
  filter: "Filter | null",
  mixed: 'Filter | { op: "größe", größe: Größe }',
};

const spec = `
/// A test of a row.
type Filter = { op: "is", value: json } | { op: "not", of: Filter } | { op: "all" | "any", of: Filter[1..] }
type Größe = { cm: float(0..300) }
protocol Data(A, B) {
  ${Object.entries(fields)
    .map(([name, type]) => `message ${name}(value: ${type})`)
    .join("\n")}
  message odd(__proto__: { toJSON: bytes }, map: { [string]: int })
  message stop
  initial state Open {
    ${[...Object.keys(fields), "odd"].map((name) => `A ${name} to B -> Open`).join("\n")}
    A stop to B -> Done
  }
  final Done
}`;

// prettier-ignore
const nearMisses = [
  null, true, 0, -3, 5, 6, 0.5, 1.5, 2 ** 53 - 1, 2 ** 53, -(2 ** 53), 1e300, [], {}, [null], { a: 1 }, { op: "is" },
  "", "a", "ab", "abcd", "😀", "😀😀😀", "NaN", "Infinity", "-Infinity", "1", "not", "any",
  "AA==", "AB==", "AAA=", "AAAAAA==", "AAAAAAA=", "AAAAAAAA", "AAAAAAAAAA==", "AA", "A===", "====", "AA=A", "-_-_", "AAA\n", "AAAA\n",
  "2024-02-29T23:59:59Z", "2026-02-29T00:00:00Z", "1900-02-29T00:00:00Z", "2026-04-31T00:00:00Z", "2026-13-01T00:00:00Z",
  "2026-01-00T00:00:00Z", "0000-01-01T00:00:00+23:59", "2026-01-01t00:00:00.123456789z", "2026-01-01T24:00:00Z",
  "2016-12-31T23:59:60Z", "2026-01-01T00:00:00", "2026-01-01 00:00:00Z", "2026-01-01T00:00:00+0100", "2026-01-01",
];

test("the schemas accept exactly what the gateway does", () => {
  const played = playedRole(compiled(spec), "A");
  const faultsOf = validatorOf(schemaOf(played));
  const random = seeded(1);
  const oneOf = <T>(list: readonly T[]) => list[Math.floor(random() * list.length)]!;
  function changed(value) {
    const keys = typeof value === "object" && value ? Object.keys(value) : [];
    const [key, how] = [oneOf(keys), random()];
    if (keys.length === 0 || how < 0.1) return oneOf(nearMisses);
    const entries = Object.entries(value).flatMap(([name, item]) =>
      name !== key
        ? [[name, item]]
        : how < 0.2
          ? []
          : how < 0.3
            ? [
                [name, item],
                ["b", item],
              ]
            : [[name, changed(item)]],
    );
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }
  const verdicts = { true: 0, false: 0 };
  // Ajv passes over a property named __proto__.
  for (const { name, payload } of sentBy(played.machines).filter((message) => message.name !== "odd")) {
    const drawn = Array.from({ length: 100 * scale }, () => randomPayload(payload, random));
    const valid = drawn.map((value) => JSON.parse(toJson(value)));
    expect(valid.map((json) => toJson(fromJson(payload, json)))).toEqual(drawn.map(toJson));
    for (const json of [...valid, ...valid.map(changed), ...nearMisses.map((value) => ({ value }))]) {
      let fault = "";
      try {
        fromJson(payload, json);
      } catch (error) {
        if (!(error instanceof Invalid)) throw error;
        fault = error.message;
      }
      const theirs = faultsOf(["$defs", name], json);
      if (!fault !== !theirs) expect.fail(`${name} ${JSON.stringify(json)}: only one says "${fault}${theirs}"`);
      verdicts[`${!fault}`]++;
    }
  }
  expect(Math.min(verdicts.true, verdicts.false)).toBeGreaterThan(2000);
});

test("a payload that its last bytes take past the limit is invalid", () => {
  expect(() => fromJson("string", "x".repeat(MAX_PAYLOAD))).toThrow(Invalid);
});

test("schemas have the names and comments of the specification, and one that is taken gets its protocol's", () => {
  const { $defs }: any = schemaOf(playedRoles(compiled(spec)));
  expect([$defs.Filter.description, $defs["Gr-u00f6-u00dfe"].title]).toEqual(["A test of a row.", "Größe"]);
  expect(Object.keys($defs.odd.properties)).toEqual(["__proto__", "map"]);
  const twice = ["P", "Q"].map(
    (name) => `protocol ${name}(A, B) { message m(${name}: int); initial state S { A m to B -> F }; final F }`,
  );
  expect(schemaOf(playedRoles(compiled(twice.join("\n")))).$defs).toMatchObject({
    m: { required: ["P"] },
    "Q.m": { required: ["Q"] },
  });
});

test("every type crosses two gateways, and requests and answers are as the OpenAPI documents say", async () => {
  const { gateway } = network();
  const [a, b] = [await gateway(spec, "A", "a"), await gateway(spec, "B", "b")];
  const [ofA, ofB] = [
    validatorOf((await a.get("/openapi.json")).body),
    validatorOf((await b.get("/openapi.json")).body),
  ];
  const json = ["content", "application/json", "schema"];
  const data = await a.begin({ B: "b" });
  const moves: [string, string, string?][] = [
    ["text", '{"value":"<b>\\u0000\\"😀\\u2028"}'],
    ["number", '{"value":"NaN"}'],
    ["positive", '{"value":"Infinity"}'],
    ["whole", '{"value":-9007199254740991}'],
    ["time", '{"value":"1969-12-31t19:00:00.123999-05:00"}', '{"value":"1970-01-01T00:00:00.123Z"}'],
    ["anything", '{"value":{"__proto__":[null,"NaN"],"toJSON":1}}'],
    ["list", '{"value":["+/8=",null]}'],
    ["record", '{"value":{"a":1}}'],
    ["mixed", '{"value":{"op":"größe","größe":{"cm":1.5}}}'],
    ["odd", '{"__proto__":{"toJSON":"AA=="},"map":{"__proto__":1,"constructor":2}}'],
  ];
  for (const [name, text] of moves) {
    const operation = ["paths", `/conversations/{id}/moves/${name}`, "post"];
    const state = await data.play(name, JSON.parse(text));
    expect(ofA([...operation, "responses", "200", ...json], state)).toBe("");
    if (name !== "odd") expect(ofA([...operation, "requestBody", ...json], { arguments: [JSON.parse(text)] })).toBe("");
    expect(ofA([...operation, "requestBody", ...json], { arguments: [] })).not.toBe("");
  }

  const deep = `${'{"op":"not","of":'.repeat(20_000)}null${"}".repeat(20_000)}`;
  const refusals: [string, string, object][] = [
    ["map", '{"a/b~":"noon"}', { path: 'map.value["a/b~"]', pointer: "/arguments/0/value/a~1b~0" }],
    ["filter", '{"op":"all","of":[{"op":"is"}]}', { path: "filter.value.of[0].value" }],
    ["whole", "9007199254740993", { path: "whole.value" }],
    ["number", "1e999", { path: "number.value" }],
    ["filter", deep, { detail: expect.stringContaining("nested more than 1000 deep") }],
    ["anything", deep, { detail: expect.stringContaining("nested more than 1000 deep") }],
  ];
  for (const [name, value, members] of refusals) {
    const reply = await a.send("POST", `${data.path}/moves/${name}`, `{"arguments":[{"value":${value}}]}`);
    expectProblem(reply, 422, members);
    expect(ofA(["components", "schemas", "psc-Problem"], reply.body)).toBe("");
  }

  await data.play("stop");
  const state = await (await b.next()).end();
  expect(state.events.map(({ payload }) => JSON.stringify(payload))).toEqual([
    ...moves.map(([, text, normal = text]) => JSON.stringify(JSON.parse(normal))),
    "{}",
  ]);
  const answer = ["paths", "/conversations/{id}", "get", "responses", "200", ...json];
  expect(ofB(answer, { ...state, events: state.events.filter(({ message }) => message !== "odd") })).toBe("");
  expect(ofB(answer, { ...state, events: [{ from: "a", message: "text", payload: { value: 1 } }] })).not.toBe("");
});
