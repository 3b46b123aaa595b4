import type { Contents } from "./block-parser.js";
import { EventGrammar } from "./event-grammar.js";
import {
  amongAfterKeeper,
  besideComposite,
  endlessAfterState,
  endlessBeforeInitial,
  endlessFinal,
  interruptInside,
  keeperInBraces,
  transitionInContinuations,
} from "./misuse.js";
import { Name, isUnreserved, type Token } from "./tokens.js";
import type * as tree from "./tree.js";

const inState: Contents = { names: true, keywords: ["initial", "state", "after", "when", "otherwise", "any"] };
const inCall: Contents = { names: true, keywords: ["_", "("] };
const inDialogue: Contents = { names: true, keywords: ["after", "when", "otherwise", "any"] };

interface StateParts {
  readonly states: tree.State[];
  readonly transitions: tree.Transition[];
  readonly interrupts: tree.Transition[];
  readonly composites: (tree.Call | tree.Each)[];
}

interface DialogueParts {
  readonly branches: tree.Branch[];
  /** The forms that are a whole dialogue by themselves, with the token that marks each. */
  readonly wholes: { readonly dialogue: tree.Dialogue; readonly mark: Token }[];
}

/** States, and the calls and dialogues in them. */
export abstract class StateGrammar extends EventGrammar {
  protected readonly state = this.RULE("state", (): tree.State => {
    const first = this.peek();
    this.ACTION(() => {
      if (this.atEndless("initial")) this.passOver(endlessBeforeInitial);
      if (this.atEndless("final")) this.refuse(first, endlessFinal);
    });
    const initial = this.OPTION(() => this.take("initial")) !== undefined;
    const isMarked = () => isUnreserved(this.peek(), "endless");
    const endless = this.OPTION2({ GATE: isMarked, DEF: () => this.take(Name) }) !== undefined;
    this.take("state", !endless && this.at("state", 2) ? "`endless` or `state`" : undefined);
    if (isMarked() && this.peek(2).tokenType === Name && !this.peek(2).startsLine) this.passOver(endlessAfterState);
    const name = this.name("the name of a state");
    if (isMarked() && (this.at("{", 2) || this.at("among", 2) || this.at("with", 2))) this.passOver(endlessAfterState);
    let among: tree.AgentSet | undefined;
    let keeper: tree.Word | undefined;
    this.header(() => {
      among = this.OPTION1(() => {
        this.take("among");
        return this.sub(this.union);
      });
      keeper = this.OPTION3(() => {
        this.take("with");
        if (this.at("{") && !this.peek(2).startsLine) this.refuse(this.peek(), keeperInBraces);
        return this.name("the name of the keeper");
      });
      if (keeper && !among && this.at("among")) this.refuse(this.peek(), amongAfterKeeper);
    });
    const parts: StateParts = { states: [], transitions: [], interrupts: [], composites: [] };
    const expected = keeper ? "`{`" : among ? "`with` or `{`" : "`among`, `with` or `{`";
    this.nested(() => this.block(inState, expected, () => this.sub(this.stateItem, parts)));
    return {
      name,
      initial,
      endless,
      among,
      keeper,
      body: this.body(parts),
      doc: first.doc,
      span: this.from(first),
    };
  });

  protected atState(): boolean {
    return this.at("initial") || this.at("state") || this.atEndless("state") || this.atEndless("initial");
  }

  private readonly stateItem = this.RULE("stateItem", (parts?: StateParts): void => {
    this.OR({
      ERR_MSG: "a transition, a `state` or `}`",
      DEF: [
        { GATE: () => this.atState(), ALT: () => this.keep(this.sub(this.state), parts?.states) },
        {
          GATE: () => this.atInterrupt(),
          IGNORE_AMBIGUITIES: true,
          ALT: () => this.keep(this.sub(this.interrupt), parts?.interrupts),
        },
        { ALT: () => this.keep(this.sub(this.transition), parts?.transitions) },
        { ALT: () => this.keep(this.sub(this.call), parts?.composites) },
        { ALT: () => this.keep(this.sub(this.each), parts?.composites) },
      ],
    });
  });

  private body({ states, transitions, interrupts, composites }: StateParts): tree.State["body"] {
    const composite = composites.at(-1);
    if (!composite) return { kind: "choice", states, transitions, interrupts };
    if (states.length + transitions.length + interrupts.length + composites.length > 1) {
      this.log.report(
        composite.span.start,
        composite.span.start + composite.kind.length,
        besideComposite(composite, transitions, interrupts, states),
      );
    }
    return composite;
  }

  private readonly call = this.RULE("call", (): tree.Call => {
    const first = this.take("call");
    const invokes = [this.sub(this.invoke)];
    this.MANY(() => {
      this.take("and");
      invokes.push(this.sub(this.invoke));
    });
    let continuations: tree.Continuation[] | undefined;
    if (this.RECORDING_PHASE || this.atBlock()) {
      const lines: tree.Continuation[] = (continuations = []);
      this.block(inCall, "`{`", () => {
        const start = this.peek();
        if (this.atInterrupt()) this.refuse(start, interruptInside("call"));
        if (this.atTransition()) this.refuse(start, transitionInContinuations);
        lines.push({ ending: this.sub(this.ending), target: this.target(), span: this.from(start) });
      });
    }
    return { kind: "call", invokes, continuations, span: this.from(first) };
  });

  private readonly invoke = this.RULE("invoke", (): tree.Invoke => {
    const first = this.peek();
    const protocol = this.name("the name of a protocol");
    this.take("(", "`(` and the agents that play its roles");
    const sets = this.commaSeparated(() => this.sub(this.set));
    this.take(")", "`,` or `)`");
    return { protocol, arguments: sets, span: this.from(first) };
  });

  private readonly ending = this.RULE("ending", (): tree.Ending => {
    const first = this.peek();
    return this.OR<tree.Ending>({
      ERR_MSG: "the name of a final, `_` or `(`",
      DEF: [
        { ALT: () => ({ kind: "final", name: this.name("the name of a final"), span: this.from(first) }) },
        { ALT: () => ({ kind: "wildcard", span: this.from(this.take("_")) }) },
        {
          ALT: () => {
            this.take("(");
            const of = this.commaSeparated(() => this.nested(() => this.sub(this.ending)));
            this.take(")", "`,` or `)`");
            return { kind: "tuple", of, span: this.from(first) };
          },
        },
      ],
    });
  });

  private readonly each = this.RULE("each", (): tree.Each => {
    const first = this.take("each");
    const member = this.name("a name for the member");
    this.take("in");
    const group = this.sub(this.set);
    this.take("with", "`with` and the hub");
    const hub = this.name("the name of the hub");
    const within = this.OPTION(() => {
      this.take("within");
      return this.duration();
    });
    const parts: DialogueParts = { branches: [], wholes: [] };
    this.block(inDialogue, within ? "`{`" : "`within` or `{`", () => this.sub(this.dialogueItem, parts));
    const dialogue = this.dialogue(parts);
    return { kind: "each", member, group, hub, within, dialogue, target: this.target(), span: this.from(first) };
  });

  private readonly dialogueItem = this.RULE("dialogueItem", (parts?: DialogueParts): void => {
    this.OR({
      ERR_MSG: "an event, `after`, `call` or `}`",
      DEF: [
        { ALT: () => this.branchOrOpening(parts) },
        {
          ALT: () => {
            const mark = this.take("call");
            const invoke = this.sub(this.invoke);
            const sorts: tree.Sort[] = [];
            this.OPTION(() => this.block(inCall, "`{`", () => sorts.push(this.sub(this.sort))));
            parts?.wholes.push({ mark, dialogue: { kind: "call", invoke, sorts } });
          },
        },
      ],
    });
  });

  private branchOrOpening(parts: DialogueParts | undefined): void {
    const branch = this.sub(this.branch);
    if (!this.at("then") || branch.after || branch.into) {
      parts?.branches.push(branch);
      return;
    }
    const mark = this.take("then");
    const branches: tree.Branch[] = [];
    this.block(inDialogue, "`{` and the replies", () => branches.push(this.sub(this.branch)));
    parts?.wholes.push({ mark, dialogue: { kind: "branches", opening: branch.event, branches } });
  }

  private dialogue({ branches, wholes }: DialogueParts): tree.Dialogue {
    const whole = wholes.at(-1);
    if (!whole) return { kind: "branches", opening: undefined, branches };
    if (branches.length + wholes.length > 1) {
      this.log.report(whole.mark.startOffset, whole.mark.end, {
        message: `A dialogue with \`${whole.mark.image}\` can have no other line beside it.`,
        help: "Write a longer dialogue as a subprotocol, and `call` it here.",
      });
    }
    return whole.dialogue;
  }

  private readonly branch = this.RULE("branch", (): tree.Branch => {
    const first = this.peek();
    if (this.atInterrupt()) this.refuse(first, interruptInside("each"));
    const after = this.timer();
    const event = this.sub(this.event);
    const into = this.OPTION1(() => {
      this.take("into");
      return this.name("the name of a group");
    });
    return { after, event, into, doc: first.doc, span: this.from(first) };
  });

  private readonly sort = this.RULE("sort", (): tree.Sort => {
    const first = this.peek();
    if (this.atInterrupt()) this.refuse(first, interruptInside("each"));
    const final = this.name("the name of a final");
    this.take("into");
    return { final, into: this.name("the name of a group"), span: this.from(first) };
  });
}
