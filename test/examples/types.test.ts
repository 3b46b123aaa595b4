import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";
import ts from "typescript";
import { expect, test } from "vitest";

const { AnyKeyword, AsExpression, NonNullExpression, TypeAssertionExpression } = ts.SyntaxKind;
const ESCAPES = new Set([AnyKeyword, AsExpression, NonNullExpression, TypeAssertionExpression]);

/** The places where a text overrules the type checker. */
function escapes(text: string): string[] {
  const found: string[] = [...(text.match(/@ts-[\w-]+/g) ?? [])];
  const visit = (node: ts.Node): void => {
    if (ESCAPES.has(node.kind)) found.push(node.getText());
    node.forEachChild(visit);
  };
  visit(ts.createSourceFile("example.ts", text, ts.ScriptTarget.Latest, true));
  return found;
}

test("each way to overrule the type checker is found", () => {
  const text = "// @ts-ignore\nlet a: any = [b as C, <D>e, f!, 'as any'];";
  expect(escapes(text)).toEqual(["@ts-ignore", "any", "b as C", "<D>e", "f!"]);
});

test.each(globSync("examples/**/*.ts"))("%s holds no cast, no `any` and no non-null assertion", (path) => {
  expect(escapes(readFileSync(path, "utf8"))).toEqual([]);
});
