import { readFileSync } from "node:fs";
import {
  checkFiles,
  compile,
  diagram,
  explain,
  format,
  formatFiles,
  generate,
  generateFiles,
  inspect,
  renderFindings,
  simulate,
  UsageError,
  verify,
  verifyFile,
  type Code,
  type Compilation,
  type Finding,
  type Simulation,
  type Source,
  type Verification,
} from "psc-lang";

const place = ({ code, level, file, line, column }: Finding) => `${file}:${line}:${column} ${level} ${code}`;

export default async function (print: (...values: unknown[]) => void, folder: string): Promise<void> {
  const source = (path: string): Source => ({ path, text: readFileSync(`${folder}/${path}`, "utf8") });

  const purchase: Compilation = compile(source("specs/purchase.psc"));
  print(
    purchase.ok,
    purchase.findings,
    purchase.properties.map(({ name, result, text }) => ({ name, result, text })),
  );
  for (const { name, states } of inspect(purchase).protocols)
    print(
      name,
      states.map(({ name, reachable, validSenders }) => `${name} ${reachable} ${validSenders.join()}`),
    );
  print((await generate(purchase, { origin: "purchase.psc" }))?.includes('from "psc-lang/runtime/v1"'));
  const run: Simulation = await simulate(purchase, { seed: 2 });
  print(run.protocol, ["Sold", "Declined"].includes(run.final ?? ""), run.events.length > 2, run.abandoned);
  print(
    (await diagram(purchase, { format: "mermaid" })).includes("Quoted"),
    (await diagram(purchase, { format: "dot", role: "Buyer" })).includes("digraph"),
  );
  print(await simulate(purchase, { protocol: "Other" }).catch((error: unknown) => error instanceof UsageError));

  const importing = compile(
    {
      path: "main.psc",
      text: 'import { m } from "./m.psc"\nprotocol P(A, B) { initial state S { A m to B -> F } final F }',
    },
    { load: (path) => ({ path, text: "message m" }) },
  );
  print(importing.ok, importing.sources.length);

  const text = "protocol P(A, B, C) {\n  message m\n  initial state S { A m to B then C m to A -> F }\n  final F\n}\n";
  const faulty = compile({ path: "faulty.psc", text });
  const code: Code = "blind";
  print(faulty.ok, faulty.findings.filter((finding) => finding.code === code).map(place));
  print(
    renderFindings(faulty.findings, { sources: faulty.sources }).includes("faulty.psc:3"),
    explain(code) !== undefined,
  );
  print(format({ path: "m.psc", text: "message   m( a:int )" }).text);

  for (const name of ["bit-transmission", "dining-cryptographers", "faulty-receiver"]) {
    const { ok, reachableStates, formulas }: Verification = verify(source(`specs/${name}.ispl`));
    print(name, ok, reachableStates, formulas.map(({ result }) => result).join());
  }

  // Every setting of psc.yaml.
  const cwd = `${folder}/project`;
  const checked = await checkFiles([], { cwd });
  print(
    checked.ok,
    checked.files,
    checked.findings.map(place),
    checked.properties.map(({ name, result }) => `${name} ${result}`),
  );
  const generated = await generateFiles([], { cwd });
  print(
    generated.ok,
    generated.outputs.map(({ file, changed }) => `${file} ${changed}`),
    generated.removed,
  );
  print((await formatFiles([], { cwd, check: true })).changed);
  print((await verifyFile("specs/greet.psc", { cwd })).formulas.map(({ result }) => result));
}
