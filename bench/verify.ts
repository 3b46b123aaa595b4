// psc verify against MCMAS, whose program is named by the environment variable MCMAS.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { cryptographers, muddyChildren } from "./models.js";
import { inScratch, measure, psc } from "./process.js";
import { printTable, verdict } from "./support.js";

const MCMAS_LIMIT = 120;

function models(): [string, string][] {
  const paths = process.env["ISPL_MODELS"]?.split(":");
  if (paths) return paths.map((path) => [basename(path), readFileSync(path, "utf8")]);
  return [
    ...[50, 100].map((n): [string, string] => [`${n} cryptographers`, cryptographers(n)]),
    ...[30, 50, 100].map((n): [string, string] => [`${n} muddy children`, muddyChildren(n)]),
  ];
}

export function verifySuite(): void {
  const mcmas = process.env["MCMAS"];
  const rows = models().map(([name, text]) =>
    inScratch((folder) => {
      writeFileSync(join(folder, "model.ispl"), text);
      const ours = measure([...psc, "verify", "model.ispl", "--format", "json"], folder);
      const own = [name, ours.seconds.toFixed(1), ours.megabytes.toFixed(0)];
      if (!mcmas) return own;
      const theirs = measure([resolve(mcmas), "model.ispl"], folder, MCMAS_LIMIT);
      const [got, due] = [
        ours.stdout.match(/(?<="result": ")\w+/g),
        theirs.stdout.match(/(?<=is )(TRUE|FALSE)(?= in)/g),
      ];
      if (theirs.status !== null && String(got) !== String(due).toLowerCase())
        throw new Error(`the results for ${name} differ`);
      const ratio = ours.seconds / theirs.seconds;
      const time = theirs.status === null ? `over ${MCMAS_LIMIT}` : theirs.seconds.toFixed(1);
      return [
        ...own,
        time,
        theirs.megabytes.toFixed(0),
        ratio.toFixed(2),
        verdict(ratio <= 0.5 && ours.megabytes <= 512),
      ];
    }),
  );
  const peer = mcmas ? ["MCMAS s", "MCMAS MB", "ratio", "0.5 and 512 MB"] : [];
  printTable(`psc verify${mcmas ? "" : "; set MCMAS to the path of its program to compare"}`, [
    ["model", "s", "MB", ...peer],
    ...rows,
  ]);
}
