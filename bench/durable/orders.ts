// Orders against DBOS. The contenders take turns, so that a busy moment of the machine hits them alike.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { chosen, median, printTable, verdict, whole } from "../support.js";
import type { DbosCommands } from "./dbos-process.js";
import { openParties, startParty, type PartyProcess } from "./parties.js";
import { withPostgres } from "./postgres.js";
import type { Processes } from "./remote.js";
import { withScratch } from "./scratch.js";
import type { Turn } from "./turn.js";

const TURNS = 5;
const WARM_UP = 8000;
/** Its default. Pools of 32 and 64 were no faster on two cores. */
const POOL_SIZE = Number(process.env.DBOS_POOL_SIZE ?? 10);

export interface Workload {
  readonly title: string;
  readonly lanes: number;
  /** The milliseconds of a turn. */
  readonly duration: number;
  readonly figure: keyof Turn;
  readonly target: string;
  readonly meets: (ratio: number) => boolean;
}

type Player = (lanes: number, duration: number) => Promise<Turn>;
type Enter = (processes: Processes, folder: string, url: string) => Promise<Player>;

async function enterParties(folder: string, processFor: () => PartyProcess): Promise<Player> {
  mkdirSync(folder);
  const { customer } = await openParties(folder, processFor);
  return (lanes, duration) => customer.call("turn", lanes, duration);
}

const COLUMNS: Record<string, { heading: string; enter: Enter }> = {
  dbos: {
    heading: "DBOS",
    async enter(processes, _, url) {
      // An empty environment, since DBOS and its driver take other servers' addresses from there.
      const dbos = processes.start<DbosCommands>(new URL("dbos-process.mjs", import.meta.url), {});
      await dbos.call("open", url, POOL_SIZE);
      return (lanes, duration) => dbos.call("turn", lanes, duration);
    },
  },
  psc: {
    heading: "psc, one process",
    enter(processes, folder) {
      const shared = startParty(processes);
      return enterParties(folder, () => shared);
    },
  },
  apart: {
    heading: "psc, a process each",
    enter: (processes, folder) => enterParties(folder, () => startParty(processes)),
  },
};

export async function raceOrders(workload: Workload, column?: string): Promise<void> {
  const { title, lanes, duration, figure, target, meets } = workload;
  const columns = chosen(COLUMNS, column);
  const race = (url: string) =>
    withScratch(async (folder, processes) => {
      const runners = [];
      for (const [name, { heading, enter }] of columns)
        runners.push({ heading, play: await enter(processes, join(folder, name), url), figures: [] as number[] });
      for (const { play } of runners) await play(64, WARM_UP);
      for (let count = 0; count < TURNS; count++)
        for (const { play, figures } of runners) figures.push((await play(lanes, duration))[figure]);
      return runners;
    });
  const runners = await (columns.some(([name]) => name === "dbos") ? withPostgres(race) : race(""));

  const shown = (value: number): string => (figure === "rate" ? whole(value) : value.toFixed(1));
  const ratios = runners.map(({ figures }) => median(figures.map((one, at) => one / (runners[0]?.figures[at] ?? 0))));
  const table = [
    ["", ...runners.map(({ heading }) => heading)],
    ["median turn", ...runners.map(({ figures }) => shown(median(figures)))],
    ["range", ...runners.map(({ figures }) => `${shown(Math.min(...figures))} to ${shown(Math.max(...figures))}`)],
  ];
  if (column === undefined)
    table.push([`ratio, ${target}`, "", ...ratios.slice(1).map((one) => `${one.toFixed(2)} ${verdict(meets(one))}`)]);
  printTable(title, table);
}
