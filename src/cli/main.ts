import { complainOf } from "./output.js";
import { run } from "./program.js";

function fail(error: unknown): void {
  complainOf(error);
  process.exitCode = 2;
}

process.on("uncaughtException", (error) => {
  fail(error);
  process.exit();
});

// If the event loop runs dry before the command has finished, that must not look like success.
process.exitCode = 2;
run(process.argv).then((status) => (process.exitCode = status), fail);
