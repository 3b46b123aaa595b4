import { UsageError } from "../compiler/usage-error.js";
import { printable } from "../diagnostics/terminal.js";
import { complain } from "./output.js";
import { run } from "./program.js";

function fail(error: unknown): void {
  const message = error instanceof Error ? error.message : String(error);
  const lines = message.split("\n").map(printable);
  if (error instanceof UsageError) complain(lines.map((line) => `error: ${line}\n`).join(""));
  else if (process.env["PSC_DEBUG"] && error instanceof Error) complain(`${error.stack}\n`);
  else complain(`internal error: ${lines.join("\n")}\nThis is a fault in psc. Set PSC_DEBUG=1 to see where.\n`);
  process.exitCode = 2;
}

process.on("uncaughtException", (error) => {
  fail(error);
  process.exit();
});

// If the event loop runs dry before the command has finished, that must not look like success.
process.exitCode = 2;
run(process.argv).then((status) => (process.exitCode = status), fail);
