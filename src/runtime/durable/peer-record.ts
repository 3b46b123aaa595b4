// What an agent remembers of a peer from one link to the next, and with a store from one process to the next.
import type { Cause } from "../abandonment.js";
import { Reader, Writer } from "../bytes.js";
import { readOptionalNumber, writeNumber } from "../store/fields.js";
import { readSavedCause, writeSavedCause } from "../store/peer-codec.js";

/** Why a channel can carry nothing more. */
export interface Loss {
  readonly cause: Cause;
  readonly inGoodOrder: boolean;
  /** A store has been wiped or rolled back. */
  readonly forgot?: boolean;
}

export interface PeerRecord {
  /** These are as in a greeting, which `identity` and `patience` come from. `patience` is undefined before the first. */
  identity: string;
  patience: number | undefined;
  epoch: number;
  commits: number;
  seen: number;
  seenIn: number;
  forgotBelow: number;
  /** A channel from before this epoch is lost even if it has carried nothing. */
  failedBelow: number;
  /** What befell the channels of earlier epochs. */
  loss: Loss | undefined;
  downSince: number | undefined;
  /** The peer has seen steps that this agent's store has lost. They were in conversations begun before this time. */
  lostBefore: number | undefined;
}

export function newPeerRecord(): PeerRecord {
  return {
    identity: "",
    patience: undefined,
    epoch: 0,
    commits: 0,
    seen: 0,
    seenIn: 0,
    forgotBelow: 0,
    failedBelow: 0,
    loss: undefined,
    downSince: undefined,
    lostBefore: undefined,
  };
}

export function writeLoss(writer: Writer, loss: Loss | undefined): void {
  writer.byte(!loss ? 0 : loss.forgot ? 3 : 1 + Number(loss.inGoodOrder));
  if (loss) writeSavedCause(writer, loss.cause);
}

export function readLoss(reader: Reader): Loss | undefined {
  const kind = reader.byte();
  return kind === 0 ? undefined : { cause: readSavedCause(reader), inGoodOrder: kind === 2, forgot: kind === 3 };
}

export function encodePeer(record: PeerRecord): Uint8Array {
  const writer = new Writer();
  writer.string(record.identity);
  writeNumber(writer, record.patience);
  const { epoch, commits, seen, seenIn, forgotBelow, failedBelow } = record;
  for (const count of [epoch, commits, seen, seenIn, forgotBelow, failedBelow]) writer.uint(count);
  writeLoss(writer, record.loss);
  writeNumber(writer, record.downSince);
  writeNumber(writer, record.lostBefore);
  return writer.view();
}

export function decodePeer(bytes: Uint8Array): PeerRecord {
  const reader = new Reader(bytes);
  return {
    identity: reader.string(),
    patience: readOptionalNumber(reader),
    epoch: reader.uint(),
    commits: reader.uint(),
    seen: reader.uint(),
    seenIn: reader.uint(),
    forgotBelow: reader.uint(),
    failedBelow: reader.uint(),
    loss: readLoss(reader),
    downSince: readOptionalNumber(reader),
    lostBefore: readOptionalNumber(reader),
  };
}
