// ISPL models of any size, which MCMAS reads too.

const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);
const sections = (name: string, lines: readonly string[]): string =>
  `${name}\n${lines.join(";\n")};\nend ${name.replace(":", "")}\n`;

interface Agent {
  readonly name: string;
  readonly header: string;
  readonly actions: string;
  readonly protocol: readonly string[];
  readonly evolution: readonly string[];
}

function agent({ name, header, actions, protocol, evolution }: Agent): string {
  return `Agent ${name}\n${header}Actions = {${actions}};\n${sections("Protocol:", protocol)}${sections("Evolution:", evolution)}end Agent\n`;
}

function environment(observable: string[], hidden: string[], evolution: string[]): string {
  const header = sections("Obsvars:", observable) + sections("Vars:", hidden);
  return agent({ name: "Environment", header, actions: "idle", protocol: ["Other: {idle}"], evolution });
}

/** They speak in turn, and the table keeps the parity. There are (n + 1)² · 2ⁿ states. */
export function cryptographers(n: number): string {
  const all = range(n);
  const flips = all.map((i) => `D${i}.Action = flip`).join(" or ");
  const diners = all.map((i) =>
    agent({
      name: `D${i}`,
      header: `Lobsvars = {c${i}, c${(i + 1) % n}};\n${sections("Vars:", ["pays: boolean"])}`,
      actions: "flip, pass",
      protocol: [
        `Environment.turn = ${i} and (Environment.c${i} ^ Environment.c${(i + 1) % n} ^ pays) = true: {flip}`,
        "Other: {pass}",
      ],
      evolution: ["pays = false if pays = false"],
    }),
  );
  const onlyPayer = (payer: number): string => `(${all.map((i) => `D${i}.pays = ${i === payer}`).join(" and ")})`;
  const others = all.slice(1).map((i) => `p${i}`);
  return [
    environment(
      [`turn: 0..${n}`, "odd: boolean"],
      all.map((i) => `c${i}: boolean`),
      [
        `turn = turn + 1 and odd = ~odd if turn < ${n} and (${flips})`,
        `turn = turn + 1 if turn < ${n} and !(${flips})`,
      ],
    ),
    ...diners,
    sections("Evaluation", [
      `over if Environment.turn = ${n}`,
      "odd if Environment.odd = true",
      ...all.map((i) => `p${i} if D${i}.pays = true`),
    ]),
    sections("InitStates", [
      `Environment.turn = 0 and Environment.odd = false and (${range(n + 1)
        .map(onlyPayer)
        .join(" or ")})`,
    ]),
    sections("Groups", [`diners = {${all.map((i) => `D${i}`).join(", ")}}`]),
    sections("Formulae", [
      `AG(over and odd and !p0 -> K(D0, ${others.join(" or ")}) and ${others.map((p) => `!K(D0, ${p})`).join(" and ")})`,
      `AG(over and !odd -> GCK(diners, !(p0 or ${others.join(" or ")})))`,
      "AG(over and p1 -> K(D0, p1))",
    ]),
  ].join("");
}

/** A child that sees k muddy faces speaks in round k, which ends the game. */
export function muddyChildren(n: number): string {
  const all = range(n);
  const speaks = all.map((i) => `Child${i}.Action = speak`).join(" or ");
  const children = all.map((i) => {
    const seen = all.filter((other) => other !== i).map((other) => `mud${other}`);
    return agent({
      name: `Child${i}`,
      header: `Lobsvars = {${seen.join(", ")}};\n${sections("Vars:", ["spoke: boolean"])}`,
      actions: "speak, think",
      protocol: [
        `Environment.ended = false and Environment.round = ${seen.map((mud) => `Environment.${mud}`).join(" + ")}: {speak}`,
        "Other: {think}",
      ],
      evolution: ["spoke = true if Action = speak"],
    });
  });
  const start = ["Environment.round = 0", "Environment.ended = false", ...all.map((i) => `Child${i}.spoke = false`)];
  return [
    environment(
      [`round: 0..${n}`, "ended: boolean"],
      all.map((i) => `mud${i}: 0..1`),
      [`ended = true if ${speaks}`, `round = round + 1 if ended = false and !(${speaks})`],
    ),
    ...children,
    sections("Evaluation", ["muddy if Environment.mud0 = 1", "spoke if Child0.spoke = true"]),
    sections("InitStates", [`${start.join(" and ")} and (${all.map((i) => `Environment.mud${i} = 1`).join(" or ")})`]),
    sections("Formulae", [
      "AG(spoke -> K(Child0, muddy))",
      "AF(K(Child0, muddy) or K(Child0, !muddy))",
      "muddy -> K(Child0, muddy)",
    ]),
  ].join("");
}
