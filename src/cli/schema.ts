import { playedRole, playedRoles } from "../compiler/played-role.js";
import { schemaOf } from "../gateway/schema.js";
import { checkOne } from "./one-file.js";
import { printJson, stderr } from "./output.js";
import { report } from "./report.js";

export interface SchemaFlags {
  readonly role?: string;
  readonly protocol?: string;
}

export async function schemaCommand(file: string, { role, protocol }: SchemaFlags): Promise<number> {
  const { result, compilation } = await checkOne(file);
  report(stderr, result);
  if (!result.ok || !compilation) return 1;
  printJson(
    schemaOf(role === undefined ? playedRoles(compilation, protocol) : playedRole(compilation, role, protocol)),
  );
  return 0;
}
