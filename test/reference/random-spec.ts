// Small, well-formed specifications that are right or nearly right.
import { Author, block, type Draft, type Signature } from "./random/author.js";
import { writeBatch } from "./random/batch.js";
import { businesslikeSpec } from "./random/businesslike.js";
import { Dice } from "./random/dice.js";
import { freeFormSpec } from "./random/free-form.js";
import { regionsSpec } from "./random/regions/spec.js";
import { writeStates } from "./random/states.js";

/** With `groups` alone there are calls too, but only for dialogues, side by side or with a group, and none recursive. */
export type Features = Draft["features"] & {
  /** Every construct at once, nested at will, and properties. */
  readonly freeForm?: boolean;
  /** With `freeForm`: a late role, a late group or both, which are named again and again. */
  readonly late?: boolean;
  /** Senders and recipients are chosen with no regard to who saw the event before. */
  readonly businesslike?: boolean;
  /** Most protocols, and some subprotocols, say `with notices`. */
  readonly notices?: boolean;
  /** Some states say `endless`, rightly or not. */
  readonly endless?: boolean;
  /** Regions, among whatever else the seed picks. Of the other features, only `notices` goes with it. */
  readonly regions?: boolean;
  /** With `regions`: one keeper's region leads straight to another's. */
  readonly handovers?: boolean;
};

const PAYLOADS = [
  "(n: int(0..9))",
  "(text: string, urgent?: bool)",
  '(kind: "a" | "b", items: float[])',
  "(at: { x: int, data: json })",
];

function signaturesFor(dice: Dice, { calls, groups }: Features): Signature[] {
  const finals = () => ["Done", "Failed"].slice(0, dice.chance(0.04) ? 0 : dice.between(1, 2));
  const group = (name: string) => ({ name, size: dice.one([0, 0, 1, 1, 1, 2]) });
  const singles = ["A", "B", "C", "D"].slice(0, groups ? dice.one([1, 2, 2, 3, 3]) : dice.one([2, 3, 3, 4]));
  const rootGroups = groups ? [group("G"), ...(singles.length < 3 && dice.chance(0.08) ? [group("K")] : [])] : [];
  const count = calls ? dice.one([1, 1, 2]) : groups ? dice.one([0, 1, 2, 2]) : 0;
  const callees = ["Q", "R"].slice(0, count).map((name) => {
    const withGroup = groups && dice.chance(0.4);
    const size = withGroup
      ? dice.one([1, 1, Math.min(2, singles.length)])
      : groups || singles.length < 3
        ? 2
        : dice.one([2, 2, 3]);
    return { name, singles: ["X", "Y", "Z"].slice(0, size), groups: withGroup ? [group("Zs")] : [], finals: finals() };
  });
  return [{ name: "P", singles, groups: rootGroups, finals: finals() }, ...callees];
}

function writeProtocol(draft: Draft, signature: Signature): string {
  const { dice, features, signatures } = draft;
  const outermost = signature === signatures[0];
  const service = () => (outermost && features.groups && dice.chance(0.12) ? "service " : "");
  const roles = [
    ...signature.singles.map((name, i) => (i > 0 ? service() : "") + name),
    ...signature.groups.map(({ name, size }) => `${service()}${name}[${size}..]`),
  ];
  const count = outermost
    ? dice.between(features.groups ? 1 : 2, features.groups ? 3 : 4)
    : dice.between(1, features.calls ? 3 : 2);
  const author = new Author(draft, signature);
  const mayBatch = features.calls && !outermost && signature.singles.length > 1 && signature.finals.length > 0;
  const states = mayBatch && dice.chance(0.2) ? writeBatch(author) : writeStates(author, count);
  const finals = signature.finals.length > 0 ? [`final ${signature.finals.join(", ")}`] : [];
  return block(`${outermost ? "protocol" : "subprotocol"} ${signature.name}(${roles.join(", ")})`, [
    ...states,
    ...finals,
  ]);
}

/** The same text for the same seed and features. Its first protocol is the one to start. */
export function randomSpec(seed: number, features: Features = {}): string {
  // Dice of its own, so that a seed's chart does not depend on which messages stream.
  const dice = new Dice(seed + 1_000_000);
  if (features.regions) {
    const text = regionsSpec(
      new Dice(seed),
      features.notices ? dice.one([0, 0.3, 0.6, 1]) : 0,
      features.handovers === true,
    );
    return features.notices ? askingForNotices(text, dice, { businesslike: true }) : text;
  }
  const share = dice.one([0, 0, 0.5, 1]);
  let text = writeSpec(new Dice(seed), features).replace(/\bmessage /g, (word) =>
    dice.chance(share) ? `stream ${word}` : word,
  );
  if (features.endless && dice.chance(features.businesslike ? 0.05 : 0.5))
    text = text.replace(/\bstate /g, (word, at) =>
      !text.endsWith("endless ", at) && dice.chance(0.15) ? `endless ${word}` : word,
    );
  return features.notices ? askingForNotices(text, dice, features) : text;
}

function askingForNotices(text: string, dice: Dice, { businesslike }: Features): string {
  const coversAll = dice.chance(businesslike ? 0.97 : 0.75);
  // The other generators tell nearly everyone who must be told, so some of those recipients are taken out again.
  const omitted = businesslike ? 0 : dice.one([0, 0.3, 0.6, 1]);
  const terse = (body: string) =>
    body.replace(/ to \{([\w, ]+)\}(?! -)/g, (all, names) =>
      dice.chance(omitted) ? ` to ${names.split(",")[0]}` : all,
    );
  return text.replace(/^((sub)?protocol (\w+)\(.*\))([^]*?^\})/gm, (_, head, sub, name, body) => {
    const asks = name === "P" ? coversAll : dice.chance(sub ? (coversAll ? 0.25 : 0.6) : 0.9);
    return head + (asks ? " with notices" : "") + (asks || coversAll ? terse(body) : body);
  });
}

function writeSpec(dice: Dice, features: Features): string {
  if (features.freeForm) return freeFormSpec(dice, features.late);
  if (features.businesslike) return businesslikeSpec(dice, features);
  const signatures = signaturesFor(dice, features);
  const [openness, reuse] = [dice.one([0, 0.2, 0.5, 0.9]), dice.one([0, 0.15, 0.4, 0.7])];
  const secrecy = dice.chance(features.calls ? 0.3 : 0.15) ? 0.5 : 0;
  const draft: Draft = { dice, features, signatures, messages: [], openness, reuse, secrecy };

  // Only the subprotocols that are called, directly or not, are kept.
  const kept = new Set([signatures[0]!]);
  const protocols: string[] = [];
  for (const signature of kept) {
    protocols.push(writeProtocol(draft, signature));
    for (const callee of signatures) if (protocols.at(-1)!.includes(` ${callee.name}(`)) kept.add(callee);
  }
  const text = protocols.join("\n\n");
  const used = new Set(text.match(/\bm\d+\b/g));
  const messages = draft.messages.filter((name) => used.has(name));
  return `${messages.map((name) => `message ${name}${dice.chance(0.15) ? dice.one(PAYLOADS) : ""}`).join("; ")}\n\n${text}\n`;
}
