import { toVerification, verify, type Verification, type VerifyOptions } from "../compiler/verify.js";
import type { Source } from "../diagnostics/source.js";
import type { CheckOptions } from "./check-files.js";
import { Workspace } from "./workspace.js";

export type VerifyFileOptions = CheckOptions & Pick<VerifyOptions, "timeout" | "maxMemory">;

/** Verifies a .psc or an .ispl file. Throws a `UsageError` if it cannot be read. */
export async function verifyFile(
  path: string,
  options: VerifyFileOptions = {},
): Promise<Verification & { readonly sources: readonly Source[] }> {
  const workspace = await Workspace.at(options);
  const { source, fault } = workspace.open(path);
  const verification = fault
    ? toVerification({ reachableStates: undefined, verdicts: [], diagnostics: [fault] })
    : verify(source, { ...options, ...workspace.compileOptions });
  return { ...verification, sources: workspace.sources };
}
