// Reads conversations' rows. A column that is damaged gets a harmless value, so that the other rows can still be read.
import type { Entry } from "../inspection.js";
import type { Parked, RegionSummary, Request, StoredRow } from "../store.js";
import type { Connection, Value } from "./connection.js";
import { parse } from "./format.js";
import { UNREADABLE_KIND, type Kinds } from "./kinds.js";
import { readPieces, type Checked } from "./pieces.js";

const NUMBERS = "tag kind version awake settled deadline check_at expires_at leaves_tombstone started_at".split(" ");
const TEXTS = "id key status parked parked_detail outside summary request request_reason".split(" ");
const cast = (columns: string[], type: string) => columns.map((column) => `CAST(${column} AS ${type})`).join(", ");

// The texts come as one blob, since each blob costs more than parsing does.
const ENTRY = `CAST(json_array(${cast(TEXTS, "TEXT")}) AS BLOB), ${cast(NUMBERS, "REAL")}`;
const READ = `SELECT number, ${cast(["pieces", "checksum"], "REAL")}, CAST(record AS BLOB), ${ENTRY}
  FROM conversations WHERE tag = ?`;

type Columns = [
  texts: Buffer,
  tag: number,
  kind: number,
  version: number,
  awake: number,
  settled: number,
  deadline: number | null,
  checkAt: number | null,
  expiresAt: number | null,
  leavesTombstone: number,
  startedAt: number,
];

export function readEntries(connection: Connection, kinds: Kinds, clauses: string, values?: Value[]): Entry[] {
  const rows = connection.all<Columns>(`SELECT ${ENTRY} FROM conversations ${clauses}`, values);
  return rows.map((columns) => decode(columns, kinds));
}

export function readRow(connection: Connection, kinds: Kinds, tag: number): StoredRow | undefined {
  const [row] = connection.all<[number, number, ...Checked, ...Columns]>(READ, [tag]);
  if (!row) return undefined;
  const [number, count, sum, record, ...columns] = row;
  const entry = decode(columns, kinds);
  const pieces = entry.kind === UNREADABLE_KIND ? [] : readPieces(connection, { number, tag }, [sum, record], count);
  return Object.assign(entry, { pieces });
}

function decode(columns: Columns, kinds: Kinds): Entry {
  const [texts, tag, kind, version, awake, settled, deadline, checkAt, expiresAt, leavesTombstone, startedAt] = columns;
  const [id, key, status, parked, detail, outside, summary, request, reason] = listOf(texts.toString());
  const [view, waitingFor, since, regions] = listOf(summary);
  return {
    tag,
    id: textOf(id),
    kind: kinds.get(kind),
    key: key === null ? undefined : textOf(listOf(key)[2]),
    startedAt,
    status: status === "ended" || status === "abandoned" ? status : "open",
    parked: parkedOf(parked, detail),
    view: textOf(view),
    waitingFor: Array.isArray(waitingFor) ? waitingFor.map(textOf) : [],
    ...(Array.isArray(regions) && { regions: regions.map(regionOf) }),
    since: typeof since === "number" ? since : startedAt,
    outside: textOf(outside),
    awake: awake !== 0,
    deadline: deadline ?? undefined,
    checkAt: checkAt ?? undefined,
    settled: settled !== 0,
    expiresAt: expiresAt ?? undefined,
    leavesTombstone: leavesTombstone !== 0,
    version,
    request: requestOf(request, reason),
  };
}

function regionOf(stored: unknown): RegionSummary {
  const [name, stopping, deadline]: unknown[] = Array.isArray(stored) ? stored : [];
  return {
    name: textOf(name),
    stopping: stopping === true,
    deadline: typeof deadline === "number" ? deadline : undefined,
  };
}

function parkedOf(reason: unknown, detail: unknown): Parked | undefined {
  if (reason === null) return undefined;
  return { reason: reason === "unserved" ? reason : "threw", detail: textOf(parse(textOf(detail))) };
}

function requestOf(type: unknown, reason: unknown): Request | undefined {
  if (type === "abort") return { type, reason: textOf(parse(textOf(reason))) };
  return type === "retry" ? { type } : undefined;
}

const textOf = (value: unknown): string => (typeof value === "string" ? value : "");

function listOf(json: unknown): unknown[] {
  const value = parse(textOf(json));
  return Array.isArray(value) ? value : [];
}
