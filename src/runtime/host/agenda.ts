export interface Job {
  run(): void;
}

/** Runs user code one piece after another, so that none begins in the middle of a step or of other user code. */
export class Agenda {
  /** A queue that keeps its storage, since V8 frees that of an array which is emptied. */
  private readonly jobs: (Job | undefined)[] = [];
  private first = 0;
  private end = 0;
  private busy = false;

  get isEmpty(): boolean {
    return this.end === 0;
  }

  add(job: Job): void {
    this.jobs[this.end++] = job;
  }

  /** Every input ends with this: a package, a timer, a handler's answer. */
  flush(): void {
    const { jobs } = this;
    if (this.busy || this.end === 0) return;
    this.busy = true;
    try {
      for (let job; (job = jobs[this.first]);) {
        jobs[this.first++] = undefined;
        if (this.first === this.end) this.first = this.end = 0;
        job.run();
      }
    } finally {
      this.busy = false;
    }
  }
}
