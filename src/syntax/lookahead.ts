import { LLkLookaheadStrategy } from "chevrotain";

type Options<Method extends `buildLookaheadFor${"Alternation" | "Optional"}`> = Parameters<
  InstanceType<typeof LLkLookaheadStrategy>[Method]
>[0];

function lazily<This, Arguments extends unknown[], Result>(build: () => (this: This, ...given: Arguments) => Result) {
  let built: ReturnType<typeof build> | undefined;
  return function (this: This, ...given: Arguments): Result {
    return (built ??= build()).apply(this, given);
  };
}

/** Works out each choice when it is first met. Doing them all takes longer than checking a small file. */
export class LazyLookahead extends LLkLookaheadStrategy {
  override buildLookaheadForAlternation(options: Options<"buildLookaheadForAlternation">) {
    return lazily(() => super.buildLookaheadForAlternation(options));
  }

  override buildLookaheadForOptional(options: Options<"buildLookaheadForOptional">) {
    return lazily(() => super.buildLookaheadForOptional(options));
  }
}
