export interface Job {
  /** Set while it is on an agenda, so that it is there once. */
  due: boolean;
  run(): void;
}

/** Runs jobs one after another, so that no step of a conversation begins in the middle of another. */
export class Agenda {
  private readonly jobs: Job[] = [];
  private busy = false;

  add(job: Job): void {
    if (job.due) return;
    job.due = true;
    this.jobs.push(job);
  }

  /** Every input ends with this: a package, a timer, a handler's answer. */
  flush(): void {
    const { jobs } = this;
    if (this.busy || jobs.length === 0) return;
    this.busy = true;
    let done = 0;
    try {
      for (let job; (job = jobs[done]);) {
        done++;
        job.due = false;
        job.run();
      }
    } finally {
      if (done === jobs.length) jobs.length = 0;
      else jobs.splice(0, done);
      this.busy = false;
    }
  }
}
