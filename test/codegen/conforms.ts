// Holds a value to a type, as TypeScript itself has read that type from generated code.
import ts from "typescript";

const { TypeFlags: Flags } = ts;

/** Where the value departs from the type, or nothing if it does not. */
export function departure(value: unknown, type: ts.Type, checker: ts.TypeChecker, path = ""): string | undefined {
  const unless = (fits: boolean) => (fits ? undefined : `${path} is not ${checker.typeToString(type)}`);
  const first = (faults: (string | undefined)[]) => faults.find((fault) => fault !== undefined);
  const against = (member: ts.Type) => departure(value, member, checker, path);
  // `Input` and `Data` are the user's.
  if (type.flags & (Flags.Unknown | Flags.TypeParameter | Flags.Substitution)) return undefined;
  if (type.isUnion())
    return type.types.some((member) => !against(member)) ? undefined : type.types.map(against).join(", and ");
  if (type.isIntersection()) return first(type.types.map(against));
  if (type.isLiteral()) return unless(value === type.value);
  if (type.flags & Flags.Null) return unless(value === null);
  if (type.flags & Flags.BooleanLiteral) return unless(value === (type === checker.getTrueType()));
  if (!(type.flags & Flags.Object)) return unless(typeof value === checker.typeToString(type));
  if (checker.isArrayType(type)) {
    const [item] = checker.getTypeArguments(type as ts.TypeReference);
    if (!Array.isArray(value)) return unless(false);
    return first(value.map((one, index) => departure(one, item!, checker, `${path}[${index}]`)));
  }
  if (type.getCallSignatures().length > 0) return unless(typeof value === "function");
  if (Object(value) !== value) return unless(false);
  const builtIn = { AbandonedError: Error, AbortSignal, Promise, Uint8Array }[type.getSymbol()?.name ?? ""];
  if (builtIn) return unless(value instanceof builtIn);
  return first(
    type
      .getProperties()
      .map((member) =>
        departure(value![member.name], checker.getTypeOfSymbol(member), checker, `${path}.${member.name}`),
      ),
  );
}
