// The syntax tree: what was written, with no name resolved and no shorthand removed.
import type { Source, Span } from "../diagnostics/source.js";
import type { Documented, Located, Word } from "./located.js";
import type { Field, Type } from "./type-tree.js";

export type { Located, Word } from "./located.js";
export type * from "./type-tree.js";

export interface File {
  readonly source: Source;
  readonly imports: readonly Import[];
  readonly types: readonly TypeDeclaration[];
  readonly messages: readonly Message[];
  readonly protocols: readonly Protocol[];
}

export interface Import extends Located {
  readonly names: readonly Word[];
  readonly path: Located & { readonly text: string };
}

export interface TypeDeclaration extends Documented {
  readonly name: Word;
  readonly type: Type;
}

export interface Message extends Documented {
  readonly name: Word;
  readonly stream: boolean;
  readonly fields: readonly Field[];
}

export interface Protocol extends Documented {
  readonly kind: "protocol" | "subprotocol";
  readonly name: Word;
  readonly roles: readonly Role[];
  /** From the keyword through the `)` of the roles. */
  readonly head: Span;
  /** Whether it says `with notices`. */
  readonly notices: boolean;
  readonly types: readonly TypeDeclaration[];
  readonly messages: readonly Message[];
  readonly states: readonly State[];
  readonly finals: readonly Final[];
  readonly properties: readonly Property[];
}

export interface Role extends Documented {
  readonly name: Word;
  readonly service: boolean;
  /** It is named by `new`, and not when the conversation starts. */
  readonly late: boolean;
  /** The least size of a group; undefined for one agent. */
  readonly size: number | undefined;
}

export interface Final extends Documented {
  readonly name: Word;
}

export interface State extends Documented {
  readonly name: Word;
  readonly initial: boolean;
  readonly endless: boolean;
  /** The braces after `among`, as a union. */
  readonly among: AgentSet | undefined;
  /** The name after `with`. */
  readonly keeper: Word | undefined;
  readonly body: Choice | Call | Each;
}

export interface Choice {
  readonly kind: "choice";
  readonly states: readonly State[];
  readonly transitions: readonly Transition[];
  /** Their spans begin at the word `interrupt`. A trigger is `after` or `failed`. */
  readonly interrupts: readonly Transition[];
}

export interface Transition extends Documented {
  readonly trigger: Trigger | undefined;
  /** One or more, joined by `then`. */
  readonly events: readonly Event[];
  readonly target: Word;
}

export interface Duration extends Located {
  readonly milliseconds: number;
}

export type Trigger = Located &
  (
    | { readonly kind: "after"; readonly duration: Duration }
    | { readonly kind: "when"; readonly tests: readonly Test[] }
    | { readonly kind: "otherwise" }
    | { readonly kind: "failed"; readonly agents: AgentSet }
  );

export interface Test extends Located {
  readonly left: Amount;
  readonly operator: "==" | "!=" | "<" | "<=" | ">" | ">=";
  readonly right: Amount;
}

/** `times * count(of)`, or the plain number `times` when there is no set. */
export interface Amount extends Located {
  readonly times: number;
  readonly of: AgentSet | undefined;
}

export interface Event extends Located {
  readonly sender: Word;
  /** The set of `any sender in …`. */
  readonly anyOf: AgentSet | undefined;
  readonly acts: readonly Act[];
}

export type Act = Located &
  (
    | { readonly kind: "send"; readonly message: Word; readonly to: AgentSet | Pick }
    | { readonly kind: "picks"; readonly pick: Pick }
    | { readonly kind: "decides"; readonly word: Word }
  );

export interface Pick extends Located {
  readonly kind: "pick";
  readonly name: Word;
  /** The least size of `some`; undefined for `one`. `new` has none as written, and its role's once it is lowered. */
  readonly size: number | undefined;
  /** Undefined for `new`, which names agents that are not yet in the conversation. */
  readonly from: AgentSet | undefined;
}

export type AgentSet = Located &
  (
    | { readonly kind: "name"; readonly name: Word }
    | { readonly kind: "union"; readonly of: readonly AgentSet[] }
    | { readonly kind: "difference"; readonly left: AgentSet; readonly right: AgentSet }
  );

export interface Invoke extends Located {
  readonly protocol: Word;
  readonly arguments: readonly AgentSet[];
}

export interface Call extends Located {
  readonly kind: "call";
  /** More than one run in parallel. */
  readonly invokes: readonly Invoke[];
  /** Undefined when the call has no braces. */
  readonly continuations: readonly Continuation[] | undefined;
}

export interface Continuation extends Located {
  readonly ending: Ending;
  readonly target: Word;
}

export type Ending = Located &
  (
    | { readonly kind: "final"; readonly name: Word }
    | { readonly kind: "wildcard" }
    | { readonly kind: "tuple"; readonly of: readonly Ending[] }
  );

export interface Each extends Located {
  readonly kind: "each";
  readonly member: Word;
  readonly group: AgentSet;
  readonly hub: Word;
  readonly within: Duration | undefined;
  readonly dialogue: Dialogue;
  readonly target: Word;
}

export type Dialogue =
  | { readonly kind: "branches"; readonly opening: Event | undefined; readonly branches: readonly Branch[] }
  | { readonly kind: "call"; readonly invoke: Invoke; readonly sorts: readonly Sort[] };

export interface Branch extends Documented {
  readonly after: Duration | undefined;
  readonly event: Event;
  readonly into: Word | undefined;
}

/** `Willing into Candidates` */
export interface Sort extends Located {
  readonly final: Word;
  readonly into: Word;
}

export interface Property extends Documented {
  readonly name: Word;
  readonly formula: Formula;
}

export type Formula = Located &
  (
    | { readonly kind: "and" | "or" | "implies"; readonly left: Formula; readonly right: Formula }
    | { readonly kind: "not" | "always" | "eventually" | "possibly"; readonly of: Formula }
    | { readonly kind: "knows"; readonly role: Word; readonly of: Formula }
    | { readonly kind: "state"; readonly once: boolean; readonly protocol: Word | undefined; readonly state: Word }
    | { readonly kind: "sent"; readonly message: Word }
    | { readonly kind: "got"; readonly role: Word; readonly message: Word }
  );
