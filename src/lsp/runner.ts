// Runs one job at a time on a worker thread, which is kept for the next unless it fails or its job is abandoned.
import { Worker } from "node:worker_threads";
import { reason } from "../project/failure.js";
import type { Job, Reply } from "./worker.js";

/** A program that calls `work`. */
export interface WorkerCommand {
  readonly script: string;
  readonly argv: string[];
}

export class Runner {
  private worker: Worker | undefined;
  private onReply: ((reply: Reply) => void) | undefined;

  constructor(private readonly command: WorkerCommand) {}

  /** Abandons the job before it, if that is still running. */
  run(job: Job, onReply: (reply: Reply) => void): void {
    this.abandon();
    this.onReply = onReply;
    try {
      (this.worker ??= this.start()).postMessage(job);
    } catch (error) {
      // The system may have no thread to spare.
      this.finish({ error: reason(error) });
    }
  }

  /** The compiler never yields, so only ending its thread stops it. */
  abandon(): void {
    if (!this.onReply) return;
    void this.worker?.terminate();
    this.worker = this.onReply = undefined;
  }

  private start(): Worker {
    const worker = new Worker(this.command.script, { argv: this.command.argv });
    const fail = (error: string): void => {
      if (worker !== this.worker) return;
      this.worker = undefined;
      this.finish({ error });
    };
    return worker
      .on("message", (reply: Reply) => worker === this.worker && this.finish(reply))
      .on("error", (error) => fail(reason(error)))
      .on("exit", (status) => fail(`the worker ended with status ${status}`));
  }

  private finish(reply: Reply): void {
    const { onReply } = this;
    this.onReply = undefined;
    onReply?.(reply);
  }
}
