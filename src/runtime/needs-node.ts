/** For what the build for pages lacks. A test runner that simulates a page may get that build too. */
export function needsNode(what: string, advice: string): Error {
  return new Error(`${what} needs Node, but this is psc-lang's build for the "browser" export condition; ${advice}`);
}
