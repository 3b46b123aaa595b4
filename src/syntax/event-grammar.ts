import { FormulaGrammar } from "./formula-grammar.js";
import {
  compositeAsEvent,
  failedAndMore,
  failedOutsideInterrupt,
  failedWithoutWhen,
  guardedInterrupt,
  interruptAfterTrigger,
  missingEvent,
  newWithSize,
  triggerAfterThen,
  triggerInDialogue,
  twoInterruptTriggers,
  twoTriggers,
} from "./misuse.js";
import { Duration, Integer, Name, isUnreserved, isWord, millisecondsPer, type Token } from "./tokens.js";
import type * as tree from "./tree.js";

const triggerKeywords = ["after", "when", "otherwise"] as const;
const operators = ["==", "!=", "<", "<=", ">", ">="] as const;

/** Transitions, with their triggers, events and sets of agents. */
export abstract class EventGrammar extends FormulaGrammar {
  protected readonly transition = this.RULE("transition", (): tree.Transition => {
    const first = this.peek();
    const [trigger, second] = this.triggers();
    if (trigger && this.atInterrupt()) this.refuse(this.peek(), interruptAfterTrigger);
    const failed = [trigger, second].find((one) => one?.kind === "failed");
    if (failed) this.log.report(failed.span.start, failed.span.end, failedOutsideInterrupt(first, this.log.source));
    else if (trigger && second) this.log.report(second.span.start, second.span.end, twoTriggers(trigger, second));
    return this.afterTrigger(first, trigger);
  });

  protected readonly interrupt = this.RULE("interrupt", (): tree.Transition => {
    const first = this.take(Name);
    if (isUnreserved(this.peek(), "failed") && this.at("(", 2)) this.refuse(this.peek(), failedWithoutWhen);
    const triggers = this.triggers();
    const [trigger, second] = triggers;
    const wrong = triggers.find(({ kind }) => kind === "when" || kind === "otherwise");
    if (wrong) this.log.report(wrong.span.start, wrong.span.end, guardedInterrupt);
    else if (second) this.log.report(second.span.start, second.span.end, twoInterruptTriggers);
    return this.afterTrigger(first, trigger);
  });

  /** `interrupt go to B` and `interrupt decides go` are events, whose sender is called `interrupt`. */
  protected atInterrupt(): boolean {
    if (!isUnreserved(this.peek(), "interrupt") || !isWord(this.peek(2))) return false;
    if (this.at("picks", 2) || this.at("decides", 2) || this.at("into", 2)) return false;
    return !this.at("to", 3) || this.at("to", 4);
  }

  private afterTrigger(first: Token, trigger: tree.Trigger | undefined): tree.Transition {
    if (trigger && this.at("->")) this.refuse(this.peek(), missingEvent(trigger));
    const events = [this.sub(this.event)];
    this.MANY(() => {
      this.take("then");
      if (this.atTrigger()) this.refuse(this.peek(), triggerAfterThen);
      events.push(this.sub(this.event));
    });
    const target = this.target();
    return { trigger, events, target, doc: first.doc, span: this.from(first) };
  }

  /** The trigger of a line of a dialogue. */
  protected timer(): tree.Duration | undefined {
    const triggers = this.triggers();
    const [first, second] = triggers;
    const wrong = second ?? (first?.kind === "after" ? undefined : first);
    if (wrong && !this.RECORDING_PHASE) this.log.report(wrong.span.start, wrong.span.end, triggerInDialogue(triggers));
    return first?.kind === "after" ? first.duration : undefined;
  }

  /** One is allowed. All are read, so that the error can name the real fault. */
  private triggers(): tree.Trigger[] {
    const first = this.OPTION(() => this.sub(this.trigger));
    const triggers = first ? [first] : [];
    while (this.atTrigger()) triggers.push(this.sub(this.trigger));
    return triggers;
  }

  protected atTransition(): boolean {
    return (this.atTrigger() && !this.at("->", 2)) || this.at("to", 3) || (this.at("any") && this.at("in", 3));
  }

  /** In `after m to B` the keyword is meant as a name. */
  private atTrigger(ahead = 1): boolean {
    return triggerKeywords.some((keyword) => this.at(keyword, ahead)) && !this.at("to", ahead + 2);
  }

  private readonly trigger = this.RULE("trigger", (): tree.Trigger => {
    const first = this.peek();
    const trigger = this.OR<tree.Trigger>([
      {
        ALT: () => {
          this.take("after");
          return { kind: "after", duration: this.duration(), span: this.from(first) };
        },
      },
      {
        ALT: () => {
          this.take("when");
          if (isUnreserved(this.peek(), "failed")) return this.failure(first);
          const tests = [this.sub(this.test)];
          this.MANY({
            GATE: () => !this.atTrigger(2),
            DEF: () => {
              this.take("and");
              tests.push(this.sub(this.test));
            },
          });
          return { kind: "when", tests, span: this.from(first) };
        },
      },
      { ALT: () => ({ kind: "otherwise", span: this.from(this.take("otherwise")) }) },
    ]);
    if (this.at("->")) this.refuse(this.peek(), missingEvent(trigger));
    if ((this.at("and") || this.at("or") || this.at(",")) && this.atTrigger(2)) this.currIdx++;
    else if (!this.atTrigger() || this.peek().startsLine) this.take(":", "`:` after the trigger");
    return trigger;
  });

  private failure(first: Token): tree.Trigger {
    this.take(Name);
    this.take("(", "`(` and the agents that may fail");
    const agents = this.sub(this.set);
    if (this.at(",")) this.refuse(this.peek(), failedAndMore);
    this.take(")");
    if ((this.at("and") || this.at("or")) && !this.atTrigger(2)) this.refuse(this.peek(), failedAndMore);
    return { kind: "failed", agents, span: this.from(first) };
  }

  private readonly test = this.RULE("test", (): tree.Test => {
    const first = this.peek();
    if (isUnreserved(first, "failed")) this.refuse(first, failedAndMore);
    const left = this.sub(this.amount);
    const operator = this.OR<tree.Test["operator"]>({
      ERR_MSG: "`==`, `!=`, `<`, `<=`, `>` or `>=`",
      DEF: operators.map((spelling) => ({
        ALT: () => {
          this.take(spelling);
          return spelling;
        },
      })),
    });
    return { left, operator, right: this.sub(this.amount), span: this.from(first) };
  });

  private readonly amount = this.RULE("amount", (): tree.Amount => {
    const first = this.peek();
    const count = () => {
      this.take("count");
      this.take("(");
      const set = this.sub(this.set);
      this.take(")");
      return set;
    };
    const multiple = () => {
      this.take("*");
      return count();
    };
    return this.OR<tree.Amount>({
      ERR_MSG: "a number or `count`",
      DEF: [
        { ALT: () => ({ times: this.number(), of: this.OPTION(multiple), span: this.from(first) }) },
        { ALT: () => ({ times: 1, of: count(), span: this.from(first) }) },
      ],
    });
  });

  protected readonly event = this.RULE("event", (): tree.Event => {
    const first = this.peek();
    if ((this.at("call") && this.at("(", 3)) || (this.at("each") && this.at("in", 3)))
      this.refuse(first, compositeAsEvent(first.image));
    const any = this.OPTION(() => this.take("any"));
    const sender = this.name("the name of a sender");
    let anyOf: tree.AgentSet | undefined;
    if (any) {
      this.take("in");
      anyOf = this.sub(this.set);
    }
    const acts = [this.sub(this.act)];
    this.MANY(() => {
      this.take("and");
      acts.push(this.sub(this.act));
    });
    return { sender, anyOf, acts, span: this.from(first) };
  });

  private readonly act = this.RULE("act", (): tree.Act => {
    const first = this.peek();
    const notASend = () => !this.at("to", 2);
    return this.OR<tree.Act>({
      ERR_MSG: "the name of a message, `picks` or `decides`",
      IGNORE_AMBIGUITIES: true,
      DEF: [
        {
          GATE: notASend,
          ALT: () => {
            this.take("picks");
            const pick = this.atNew() ? this.newPick() : this.sub(this.pick);
            return { kind: "picks", pick, span: this.from(first) };
          },
        },
        {
          GATE: notASend,
          ALT: () => {
            this.take("decides");
            return { kind: "decides", word: this.word("a word for the decision"), span: this.from(first) };
          },
        },
        {
          ALT: () => {
            const message = this.word("the name of a message");
            this.take("to", "`to` and a recipient");
            const isNew = this.atNew() && !this.atEvent(2);
            const to = isNew ? this.newPick() : (this.OPTION(() => this.sub(this.pick)) ?? this.sub(this.set));
            return { kind: "send", message, to, span: this.from(first) };
          },
        },
      ],
    });
  });

  /** `new` is not reserved, so it is a name to the lexer. */
  private atNew(): boolean {
    return isUnreserved(this.peek(), "new") && this.peek(2).tokenType === Name;
  }

  /** Whether a sender and its first act follow. In a dialogue they can, after a recipient that is called `new`. */
  private atEvent(ahead: number): boolean {
    if (this.at("picks", ahead + 1) || this.at("decides", ahead + 1)) return true;
    // `and to to B` is a further act, whose message is called `to`.
    return this.at("to", ahead + 2) && !this.at("to", ahead + 3);
  }

  private newPick(): tree.Pick {
    const first = this.take(Name);
    const name = this.name("the name of a late role");
    if (this.at("[") || this.at("in")) this.refuse(this.peek(), newWithSize);
    return { kind: "pick", name, size: undefined, from: undefined, span: this.from(first) };
  }

  private readonly pick = this.RULE("pick", (): tree.Pick => {
    const first = this.OR({
      ERR_MSG: "`one`, `some` or `new`",
      DEF: [{ ALT: () => this.take("one") }, { ALT: () => this.take("some") }],
    });
    const name = this.name("a name for what is picked");
    const size = first.image === "one" ? undefined : this.sub(this.size);
    this.take("in");
    return { kind: "pick", name, size, from: this.sub(this.set), span: this.from(first) };
  });

  protected readonly size = this.RULE("size", (): number => {
    this.take("[", "a least size such as `[1..]`");
    const least = this.number();
    this.take("..");
    this.take("]");
    return least;
  });

  protected readonly set = this.RULE("set", (): tree.AgentSet => {
    const first = this.peek();
    let left = this.term();
    this.MANY(() => {
      this.take("-");
      const right = this.term();
      left = this.above([left, right], { kind: "difference", left, right, span: this.from(first) });
    });
    return left;
  });

  protected readonly union = this.RULE("union", (): tree.AgentSet => {
    const first = this.take("{");
    const of = this.commaSeparated(() => this.nested(() => this.sub(this.set)));
    this.take("}", "`,` or `}`");
    return this.above(of, { kind: "union", of, span: this.from(first) });
  });

  private term(): tree.AgentSet {
    if (this.RECORDING_PHASE || this.at("{")) return this.sub(this.union);
    if (this.atNew() && ([",", "}", ")", "with"] as const).some((next) => this.at(next, 3))) {
      const role = this.peek(2).image;
      this.refuse(this.peek(), {
        message: "`new` cannot stand in a set.",
        help: `Name the role first, with \`picks new ${role}\`, and then write \`${role}\` here.`,
      });
    }
    const name = this.name("the name of a role");
    return { kind: "name", name, span: name.span };
  }

  protected target(): tree.Word {
    this.take("->", "`->` and the state that comes next");
    return this.name("the name of a state");
  }

  protected duration(): tree.Duration {
    const [first, next] = [this.peek(), this.peek(2)];
    let written = first.image;
    if (first.tokenType === Integer && millisecondsPer.has(next.image)) {
      written += next.image;
      this.log.replace(
        first.startOffset,
        next.end,
        "A duration has no space between its number and its unit.",
        written,
      );
      this.currIdx += 2;
    } else this.take(Duration, "a duration with its unit (`500ms`, `30s`, `5m`, `1h`, `3d`)");
    const scale = millisecondsPer.get(written.replace(/^[\d.]+/, "")) ?? 1;
    return { milliseconds: parseInt(written, 10) * scale, span: this.from(first) };
  }
}
