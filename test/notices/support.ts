import { compile } from "../../src/compiler/compile.js";
import { listNotices } from "../../src/joint/notices.js";
import { Machines } from "../../src/projection/machines.js";
import { loader, textOf } from "../joint/support.js";

/** The codes of a file's errors and warnings, and what each of its protocols has become. */
export function completed(text: string, files: Record<string, string> = {}) {
  const compilation = compile({ path: "main.psc", text }, { load: loader(files) });
  const { joint, projection } = compilation.analysis ?? {};
  const protocolOf = (name: string) => joint!.own.find((protocol) => protocol.name === name)!;
  const machinesOf = (name: string) => {
    const machines = new Machines(projection!);
    const modules = projection!.modules.filter(({ protocol }) => protocol === protocolOf(name));
    return modules.flatMap((module) => machines.played(module).map((played) => machines.of(played)));
  };
  return {
    compilation,
    codes: compilation.diagnostics.map(({ code }) => code),
    machinesOf,
    fingerprintOf: (name: string) => machinesOf(name)[0]!.protocol.fingerprint,
    noticesOf: (name: string) =>
      listNotices([protocolOf(name)]).map(
        ({ from, to, span, side, because }) =>
          `${side ? `${side} ${textOf(span)}: ${from}` : textOf(span)} + ${to} (${because})`,
      ),
  };
}
