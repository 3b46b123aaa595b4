// A property in the evaluator's terms, with all that the model must keep track of to answer it.
import type { Node, State } from "../../joint/model.js";
import type * as tree from "../../syntax/tree.js";
import type { Atom } from "../explicit/graph-model.js";
import type { Recaller } from "../explicit/recall.js";
import { always, and, eventually, implies, knows, not, or, possibly, type Formula } from "../formula.js";
import { includes, listOf } from "../../joint/run/agents.js";
import type { Company } from "./cast.js";
import { framesOf } from "./threads.js";
import type { World } from "./world.js";

type Claim = Formula<Atom<World>, Recaller>;
type StateFormula = tree.Formula & { readonly kind: "state" };

const prefixes = { not, always, eventually, possibly };

export class Question {
  readonly formula: Claim;
  readonly viewers: Recaller[] = [];
  /** A mark is one bit of a world's history. */
  private readonly marks = new Map<string, bigint>();
  private readonly watched: { readonly state: StateFormula; readonly mark: bigint }[] = [];

  constructor(
    /** With none, nothing is tracked, and the model is the chart's own runs. */
    formula: tree.Formula | undefined,
    private readonly company: Company,
  ) {
    this.formula = formula ? this.translate(formula).claim : and([]);
  }

  isViewer(agent: number): boolean {
    return this.viewers.some((viewer) => viewer.agent === agent);
  }

  sent(message: string): bigint {
    return this.marks.get(`sent ${message}`) ?? 0n;
  }

  got(agent: number, message: string): bigint {
    return this.marks.get(`${agent} got ${message}`) ?? 0n;
  }

  /** The marks of the states that the node is in: those that stay once it is entered, and those that hold while there. */
  marksOf(node: Node, outermost: boolean): { once: bigint; now: bigint } {
    let [once, now] = [0n, 0n];
    for (const { state, mark } of this.watched) {
      if (!(state.protocol ? node.protocol.name === state.protocol.text : outermost) || !isIn(node, state.state.text))
        continue;
      if (state.once) once |= mark;
      else now |= mark;
    }
    return { once, now };
  }

  private mark(key: string): bigint {
    const mark = this.marks.get(key) ?? 1n << BigInt(this.marks.size);
    this.marks.set(key, mark);
    return mark;
  }

  private translate(formula: tree.Formula): { claim: Claim; height: number } {
    const operands = ("left" in formula ? [formula.left, formula.right] : "of" in formula ? [formula.of] : []).map(
      (operand) => this.translate(operand),
    );
    const height = Math.max(0, ...operands.map((one) => one.height)) + Number(formula.kind === "knows");
    const { source, start, end } = formula.span;
    const claim = this.claim(
      formula,
      operands.map((one) => one.claim),
      height,
    );
    return { claim: { ...claim, text: source.text.slice(start, end) }, height };
  }

  private claim(formula: tree.Formula, operands: readonly Claim[], height: number): Claim {
    const [first = and([]), second = first] = operands;
    switch (formula.kind) {
      case "and":
        return and(operands);
      case "or":
        return or(operands);
      case "implies":
        return implies(first, second);
      case "state":
        return this.state(formula);
      case "sent":
        return marked(this.mark(`sent ${formula.message.text}`));
      case "got":
        return this.everyone(formula.role, (agent) => marked(this.mark(`${agent} got ${formula.message.text}`)));
      case "knows":
        return this.everyone(formula.role, (agent) => {
          const viewer = { agent, height };
          this.viewers.push(viewer);
          return knows(viewer, first);
        });
      default:
        return prefixes[formula.kind](first);
    }
  }

  private everyone({ text: role }: tree.Word, claim: (agent: number) => Claim): Claim {
    const cast = (agent: number): Claim => ({
      kind: "atom",
      atom: (world) => includes(world.cast.get(role) ?? 0n, agent),
    });
    return and(listOf(this.company.pools.get(role) ?? 0n).map((agent) => implies(cast(agent), claim(agent))));
  }

  private state(state: StateFormula): Claim {
    const [protocol, name] = [state.protocol?.text, state.state.text];
    const mark = this.mark(`${state.once} ${protocol} ${name}`);
    this.watched.push({ state, mark });
    if (state.once) return marked(mark);
    const atom: Atom<World> = ({ thread, passing }, certainty) => {
      if (!thread) return certainty === "maybe";
      return (passing & mark) !== 0n || framesOf(thread).some(({ inside }) => (inside & mark) !== 0n);
    };
    return { kind: "atom", atom };
  }
}

/** A mark stays, so past a cut it is sure if it was set, and open if not. */
function marked(mark: bigint): Claim {
  return {
    kind: "atom",
    atom: ({ thread, marks }, certainty) => (marks & mark) !== 0n || (!thread && certainty === "maybe"),
  };
}

function isIn(node: Node, name: string): boolean {
  if (node.kind === "final") return node.name === name;
  for (let state: State | undefined = node.state; state; state = state.parent) if (state.name === name) return true;
  return false;
}
