// What one event, or one join, shows the viewers of regions.
import type { Span } from "../../diagnostics/source.js";
import { includes, listOf, only, type Agents } from "../../joint/run/agents.js";
import type { Mark } from "../../joint/run/entries.js";
import type { Occurrence } from "../../joint/run/occurrences.js";
import { printMark } from "./lines.js";
import { bequeathed, posted, type Package } from "./network.js";
import type { Sight, Sights } from "./sights.js";
import { lose, signal, type Exchange } from "./signals.js";
import { around, type OpenEntry } from "./open-entries.js";

/** It is made before the step of the thread at `path`, and asked after it. */
export class RegionNews {
  private readonly before: readonly OpenEntry[];

  constructor(
    private readonly exchange: Exchange,
    private readonly path: string,
    private readonly viewing: Agents,
    private readonly sights: Sights,
    /** Empty unless the agent is a viewer. */
    private readonly seen: (agent: number, sight: () => Sight) => string,
  ) {
    this.before = around(exchange.entries.open, path);
  }

  /** The marks that come with no event, and that a viewer sends or sees. */
  marksAlone(span: Span): Package[] {
    return this.exchange.entries.marks
      .filter(({ to, keeper, withEvent }) => !withEvent && this.isSeenBy(to, keeper))
      .map((mark) => {
        const rest = { blocks: this.path, sight: this.ofMark(mark), reply: "", message: printMark(mark) };
        return signal("mark", mark.keeper, mark.to, span, rest);
      });
  }

  /** How many regions are open, their keeper, and the mark if one comes with the event. */
  ofRecipient(agent: number): string {
    const { open, marks } = this.exchange.entries;
    const keepers = around(open, this.path).map(({ keeper }) => keeper);
    const mark = marks.find(({ to, withEvent }) => to === agent && withEvent);
    return (
      this.seen(agent, () => ({ text: keepers.join(), agents: keepers.map(only) })) + (mark ? this.ofMark(mark) : "")
    );
  }

  /** The keeper's acknowledgement shows how many regions the event has stayed in, and how many are open. */
  ofSender(agent: number): string {
    const { open, ended, begun } = this.exchange.entries;
    const crossed = ended[0] ?? begun[0];
    if (!crossed || crossed.keeper === agent) return "";
    return ` ${this.before.length - around(ended, this.path).length} ${around(open, this.path).length}`;
  }

  /** The entries that a recipient must ask to join, if a viewer sees that. */
  joinedBy(agent: number, sender: number): OpenEntry[] {
    const { ended } = this.exchange.entries;
    return this.before.filter(({ key, keeper, members }) => {
      if (keeper === agent || keeper === sender || includes(members, agent)) return false;
      this.introduce(keeper, agent);
      return this.isSeenBy(agent, keeper) && !ended.some((entry) => entry.key === key);
    });
  }

  /** Those who have failed lose all that is on its way, and may never be told. The `late` are dropped as at a deadline. */
  dismiss({ transition, dropped: failed }: Occurrence, keeper: number, late = 0n): void {
    const { exchange, path } = this;
    lose(exchange, failed);
    exchange.network = bequeathed(exchange.network, path, undefined);
    exchange.entries.drop(late, path);
    for (const to of listOf((failed | late) & this.viewing)) {
      this.introduce(to, keeper);
      const kind = includes(failed, to) ? "dismissal" : "drop";
      exchange.network = posted(exchange.network, signal(kind, keeper, to, transition.event.span));
    }
  }

  private introduce(viewer: number, agent: number): void {
    this.seen(viewer, () => ({ text: "", agents: [only(agent)] }));
  }

  private isSeenBy(a: number, b: number): boolean {
    return ((only(a) | only(b)) & this.viewing) !== 0n;
  }

  private ofMark(mark: Mark): string {
    return this.seen(mark.to, () => this.sights.ofMark(mark));
  }
}
