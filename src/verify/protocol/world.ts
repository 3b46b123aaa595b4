import type { RunStep } from "../../diagnostics/diagnostic.js";
import type { Label } from "../explicit/graph.js";
import type { Agents, Names } from "../../joint/run/agents.js";
import type { Mark } from "../../joint/run/entries.js";
import type { OpenEntry } from "./open-entries.js";
import type { Naming } from "./cast.js";
import type { Thread } from "./threads.js";
import type { Move } from "./move.js";
import type { Network } from "./network.js";

/** One state of the asynchronous model of a protocol. */
export interface World {
  /** It leaves out the late roles. */
  readonly cast: Names;
  /** The batches from which `new` has named agents, if the property is about what anyone knows. */
  readonly named: Agents;
  /** Undefined past the bound on recursion. */
  readonly thread: Thread | undefined;
  /** The run has passed that bound, so what agents see in it is no longer known. */
  readonly unseen: boolean;
  readonly network: Network;
  readonly entries: readonly OpenEntry[];
  /** What the property needs of the past: `once`, `sent` and `got`. */
  readonly marks: bigint;
  /** The finals of the calls that the last step ended. */
  readonly passing: bigint;
  /** Who took the first step, and so knows the cast; -1 for an agent whose knowledge is not in question. */
  readonly opener: number | undefined;
}

export interface Step extends Label {
  readonly to: World;
  /** Absent where a package arrives, or nothing happens. */
  readonly move?: Move;
  /** The entries that it ends, and the marks that it sends if the model has members. */
  readonly ended?: readonly OpenEntry[] | undefined;
  readonly sent?: readonly Mark[] | undefined;
  /** Its line in a run. */
  readonly line: (naming?: Naming) => RunStep | undefined;
}

/** Those of the outermost call. Undefined past the bound on recursion. */
export function outermostNames({ thread }: World): Names | undefined {
  let frame = thread?.frame;
  while (frame?.caller) frame = frame.caller;
  return frame?.names;
}
