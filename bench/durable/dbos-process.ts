// The same order as one DBOS workflow of six steps.
import { peers } from "../support.js";
import { offer } from "./remote.js";
import { takeTurn } from "./turn.js";

export type DbosCommands = typeof commands;

type Workflow = (item: string) => Promise<object[]>;

interface Dbos {
  setConfig(config: object): void;
  launch(): Promise<void>;
  registerWorkflow(workflow: Workflow, config: { name: string }): Workflow;
  runStep<T>(step: () => Promise<T>, config: { name: string }): Promise<T>;
  withNextWorkflowID<T>(id: string, call: () => Promise<T>): Promise<T>;
}

interface Client {
  connect(): Promise<void>;
  query(sql: string): Promise<{ rows: Record<string, string>[] }>;
  end(): Promise<void>;
}

// DBOS uses its driver in a way that the driver warns of.
process.noDeprecation = true;

const { DBOS } = peers("@dbos-inc/dbos-sdk") as { DBOS: Dbos };
const pg = peers("pg") as { Client: new (url: string) => Client };

const step = <T>(name: string, result: T): Promise<T> => DBOS.runStep(() => Promise.resolve(result), { name });

const workflow = DBOS.registerWorkflow(
  async (item) => {
    const ordered = await step("order", { item, quantity: 12 });
    const invoice = await step("invoice", { cents: ordered.quantity * 245 });
    const pay = await step("pay", { card: "4000-0000-0000-0002", cents: invoice.cents });
    const paid = await step("paid", { reference: crypto.randomUUID() });
    const ship = await step("ship", { tracking: `parcel-${paid.reference}` });
    return [ordered, invoice, pay, paid, ship, await step("receipt", {})];
  },
  { name: "order" },
);

let orders = 0;

async function order(): Promise<void> {
  const events = await DBOS.withNextWorkflowID(`order-${orders++}`, () => workflow("blue-widget-4711"));
  if (events.length !== 6) throw new Error(`the workflow has recorded ${events.length} steps`);
}

async function checkSynchronous(url: string): Promise<void> {
  const client = new pg.Client(url);
  await client.connect();
  for (const setting of ["fsync", "synchronous_commit"]) {
    const { rows } = await client.query(`SHOW ${setting}`);
    if (rows[0]?.[setting] !== "on") throw new Error(`PostgreSQL's ${setting} is not on`);
  }
  await client.end();
}

const commands = {
  async open(url: string, poolSize: number): Promise<void> {
    await checkSynchronous(url);
    DBOS.setConfig({
      name: "orders",
      systemDatabaseUrl: url,
      systemDatabasePoolSize: poolSize,
      enableOTLP: false,
      tracingEnabled: false,
      logLevel: "error",
    });
    await DBOS.launch();
  },
  turn: (lanes: number, duration: number) => takeTurn(order, lanes, duration),
};
offer(commands);
