// Holds back what one conversation's steps have called for until they are committed, and asks for that commit.
import { EMPTY } from "../core/state.js";
import type { Trace } from "../core/trace.js";
import type { Agenda, Job } from "../host/agenda.js";
import type { Debtor } from "../link/link.js";
import type { Debts } from "./debts.js";

/** Enough for `init`, an observer and a handler, each of which may need a commit of its own. */
const CODE_COMMITS = 3;

export interface GateHost {
  readonly agenda: Agenda;
  readonly debts: Debts;
  /** As `debts`, with a longer delay. */
  readonly lateSaves: Debts;
  /** At the end of this instant, or for the next commit if that is sooner. */
  settleSoon(debtor: Debtor): void;
}

export interface GateOwner {
  /** It is to be in the next commit. */
  enterCommit(): void;
  /** Something has happened that must be committed. */
  changed(): void;
  /** With that, it may have come to rest. */
  debtSettled(): void;
}

/** What one commit releases. */
export interface Held {
  readonly jobs: readonly Job[];
  readonly traces: readonly Trace[];
}

export class Gate {
  /** It will be in the next commit. */
  isDue = false;
  private isPutOff = false;
  private isSaving = false;
  private jobs: Job[] = [];
  private traces: Trace[] = [];
  private debts = 0;
  /** Debts that have come due during a commit. */
  private readonly late: Debtor[] = [];

  constructor(
    private readonly host: GateHost,
    private readonly owner: GateOwner,
  ) {}

  /** No commit is due or under way. */
  get isSaved(): boolean {
    return !this.isDue && !this.isSaving;
  }

  /** No job waits, and no peer is owed a word. */
  get isEmpty(): boolean {
    return this.jobs.length === 0 && this.debts === 0;
  }

  hold(job: Job): void {
    this.jobs.push(job);
    this.owner.changed();
  }

  note(trace: Trace): void {
    this.traces.push(trace);
  }

  save(): void {
    if (!this.isDue) this.owner.enterCommit();
    this.isDue = true;
  }

  /** For a change that nothing waits for, and that may as well share a write with the next step. */
  saveLater(): void {
    if (this.isDue || this.isPutOff) return;
    this.isPutOff = true;
    this.host.lateSaves.add({ settle: () => this.isPutOff && this.save() });
  }

  /** While a commit is under way, the package that can take a debt along may be just behind it. */
  owe(debtor: Debtor): void {
    const { debts } = this.host;
    const settle = (): void => (this.isSaved || debts.isClosed ? this.pay(debtor) : void this.late.push({ settle }));
    this.debts++;
    debts.add({ settle });
  }

  oweAfterCode(debtor: Debtor): void {
    let commits = 0;
    const run = (): void => this.host.settleSoon({ settle });
    const settle = (): void =>
      this.jobs.length > 0 && commits++ < CODE_COMMITS ? this.hold({ run }) : this.pay(debtor);
    this.debts++;
    run();
  }

  /** A commit is being made. */
  close(): Held {
    const { jobs, traces } = this;
    this.isDue = this.isPutOff = false;
    this.isSaving = true;
    if (jobs.length > 0) this.jobs = [];
    if (traces.length > 0) this.traces = [];
    return { jobs: jobs.length > 0 ? jobs : EMPTY, traces: traces.length > 0 ? traces : EMPTY };
  }

  /** The store has that commit. */
  open({ jobs }: Held): void {
    this.isSaving = false;
    for (const job of jobs) this.host.agenda.add(job);
    for (let debtor; (debtor = this.late.pop());) this.host.debts.add(debtor);
  }

  private pay(debtor: Debtor): void {
    this.debts--;
    debtor.settle();
    this.owner.debtSettled();
  }
}
