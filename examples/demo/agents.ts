// The three agents of specs/install.psc. Each process plays the one that its argument names.
import { Install, Resolve } from "../../generated/install.js";
import { playPart } from "../support/part.js";

const packages = new Map([
  ["blog", { licence: "MIT", dependencies: ["markdown", "server"] }],
  ["markdown", { licence: "MIT", dependencies: ["highlight"] }],
  ["highlight", { licence: "MPL-2.0", dependencies: [] }],
  ["server", { licence: "MIT", dependencies: [] }],
]);

const developer = Install.Developer({
  init: (wanted: string) => wanted,
  Start: ({ data, send }) => send.install({ name: data }),
  calls: {
    "Resolve.Developer": Resolve.Developer({
      Reviewing: ({ last, send }) =>
        last.licence === "UNLICENSED" ? send.veto({ reason: "it has no licence" }) : send.approve(),
    }),
  },
});

const registry = Install.Registry({
  calls: {
    "Resolve.Registry": Resolve.Registry({
      manifest: ({ last: { name }, send }) =>
        send.manifest({ name, ...(packages.get(name) ?? { licence: "UNLICENSED", dependencies: [] }) }),
    }),
  },
});

/** What the installer holds in one call: `todo` begins with the package that the next call is for. */
interface Level {
  readonly depth: number;
  readonly name: string;
  readonly todo: string[];
  unreviewed?: string | undefined;
}

// The installer is party to every message, so its observers can print them all in order.
function print({ depth }: Level, line: string): void {
  console.log(`${"    ".repeat(depth)}${line}`);
}

const resolver = Resolve.Installer({
  init: (caller: Level): Level => ({ depth: caller.depth + 1, name: caller.todo.shift() ?? "", todo: [] }),
  Fetching: ({ data, send }) => send.lookup({ name: data.name }),
  Inspecting: ({ data: { name, todo, unreviewed }, send }) => {
    if (unreviewed) return send.review({ name, licence: unreviewed });
    const [dependency] = todo;
    return dependency ? send.needs({ name, dependency }) : send.installed({ name });
  },
  Skipping: ({ data, send }) => send.skipped({ name: data.name }),
  on: {
    manifest: ({ data, payload: { licence, dependencies } }) => {
      print(data, `registry -> installer: manifest (${licence}; needs ${dependencies.join(", ") || "nothing"})`);
      data.todo.push(...dependencies);
      if (licence !== "MIT") data.unreviewed = licence;
    },
    approve: ({ data }) => {
      print(data, "developer -> installer: approve");
      data.unreviewed = undefined;
    },
    veto: ({ data, payload }) => print(data, `developer -> installer: veto, as ${payload.reason}`),
  },
  sent: {
    lookup: ({ data }) => print(data, `installer -> registry: lookup ${data.name}`),
    review: ({ data, payload }) => print(data, `installer -> developer: review ${payload.licence}`),
    needs: ({ data, payload }) => print(data, `installer -> both: ${data.name} needs ${payload.dependency}`),
    installed: ({ data }) => print(data, `installer -> both: installed ${data.name}`),
    skipped: ({ data }) => print(data, `installer -> both: skipped ${data.name}`),
  },
});

const installer = Install.Installer({
  init: (): Level => ({ depth: 0, name: "", todo: [] }),
  on: {
    install: ({ data, payload }) => {
      print(data, `\ndeveloper -> installer: install ${payload.name}`);
      data.todo.push(payload.name);
    },
  },
  calls: { "Resolve.Installer": resolver },
});

await playPart(
  {
    developer: async (agent, ready) => {
      await ready;
      const roles = { Installer: "installer", Registry: "registry" };
      return (await agent.start(developer, { roles, input: "blog" })).final;
    },
    installer: async (agent) => (await agent.join(installer)).final,
    registry: async (agent) => (await agent.join(registry)).final,
  },
  { loss: 0.2 },
);
