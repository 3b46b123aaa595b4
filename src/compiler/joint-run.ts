// Follows a simulated conversation through the joint specification. No one agent need know the final that it reaches.
import type { Arrow, CallNode, Node, Protocol, Transition } from "../joint/model.js";
import { eventKey } from "../joint/print.js";
import type { Move } from "../machine/machine.js";
import type { Happening } from "../runtime/testing/recorder.js";

interface Thread {
  node: Node;
  readonly calls: CallNode[];
  split?: Split;
}

interface Split {
  readonly hub: string;
  /** The hub's strand that has split. */
  readonly strand: object;
  /** Of parallel calls. The dialogues of an `each` do not steer the run, and are not followed. */
  readonly branches: readonly Thread[];
  readonly byAgent: ReadonlyMap<string, Thread | undefined>;
}

export class JointRun {
  private readonly root: Thread;

  constructor(
    protocol: Protocol,
    private readonly origins: ReadonlyMap<Move, Transition>,
  ) {
    this.root = begin(protocol.entry.to);
  }

  /** Undefined until the run is complete. */
  get final(): string | undefined {
    return this.root.node.kind === "final" ? this.root.node.name : undefined;
  }

  follow(happening: Happening): void {
    if (happening.type === "dropped") return;
    const thread = this.threadOf(happening);
    if (!thread) return;
    const { node } = thread;
    if (happening.type === "split") {
      const branches = node.kind === "parallel" ? node.branches.map(begin) : [];
      const agents = happening.branches.flatMap((peers, index) =>
        peers.map((peer) => [peer, branches[index]] as const),
      );
      thread.split = { hub: happening.agent, strand: happening.strand, branches, byAgent: new Map(agents) };
    } else if (happening.type === "joined") advance(thread, node.kind === "each" ? node.next : lineOf(thread));
    else {
      const origin = this.origins.get(happening.event.move);
      const transitions = node.kind === "choice" ? node.transitions : [];
      advance(thread, origin && transitions.find(({ event }) => eventKey(event) === eventKey(origin.event)));
    }
  }

  private threadOf({ agent, strand }: Happening): Thread | undefined {
    let thread: Thread | undefined = this.root;
    while (thread?.split && thread.split.strand !== strand) {
      const split: Split = thread.split;
      thread = split.byAgent.get(agent === split.hub ? (strand.partner ?? "") : agent);
    }
    return thread;
  }
}

function begin(node: Node): Thread {
  const thread: Thread = { node, calls: [] };
  advance(thread, { to: node, starts: [] });
  return thread;
}

function advance(thread: Thread, first: Arrow | undefined): void {
  thread.split = undefined;
  for (let arrow = first; ;) {
    if (!arrow)
      throw new Error(
        `the agents have left the specification, in ${thread.node.protocol.name}.${thread.node.state?.name}`,
      );
    const node = (thread.node = arrow.to);
    if (node.kind === "call") {
      thread.calls.push(node);
      arrow = node.callee.entry;
    } else if (node.kind === "final" && thread.calls.length > 0) arrow = thread.calls.pop()?.exits.get(node.name);
    else return;
  }
}

function lineOf({ node, split }: Thread): Arrow | undefined {
  const finals = split?.branches.map((branch) => (branch.node.kind === "end" ? branch.node.outcome : undefined)) ?? [];
  const lines = node.kind === "parallel" ? node.lines : [];
  return lines.find(({ pattern }) => pattern.every((final, index) => (final ?? finals[index]) === finals[index]))
    ?.arrow;
}
