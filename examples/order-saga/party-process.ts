// The parent's side of one process of the saga.
import { fork, type ChildProcess } from "node:child_process";
import { EventEmitter, once } from "node:events";
import type { Instruction, Report, Reports } from "./messages.js";

const TIMEOUT = 50_000;

export class PartyProcess {
  private readonly child: ChildProcess;
  private readonly unread: { [Name in keyof Reports]?: Reports[Name] }[] = [];
  private readonly changes = new EventEmitter();
  private readonly exit: Promise<unknown>;

  constructor(
    readonly name: string,
    script: string,
    cwd: string,
    args: readonly string[] = [],
  ) {
    this.child = fork(script, [name, ...args], { cwd, execArgv: [], timeout: TIMEOUT, killSignal: "SIGKILL" });
    this.exit = once(this.child, "exit").then(() => this.changes.emit("change"));
    this.child.on("message", ([kind, value]: Report) => {
      this.unread.push({ [kind]: value });
      this.changes.emit("change");
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  tell(...instruction: Instruction): void {
    this.child.send(instruction);
  }

  /** Takes the next report of that kind, and passes over the others that came before it. */
  async heard<Name extends keyof Reports>(kind: Name): Promise<Reports[Name]> {
    for (; ; await once(this.changes, "change")) {
      for (let report; (report = this.unread.shift());) {
        const value = report[kind];
        if (value !== undefined) return value;
      }
      const ending = this.child.signalCode ?? this.child.exitCode;
      if (ending !== null) throw new Error(`${this.name} has ended (${ending}) before it reported "${kind}"`);
    }
  }

  async kill(): Promise<void> {
    this.child.kill("SIGKILL");
    await this.exit;
  }
}
