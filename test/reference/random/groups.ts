// Stretches of protocol that bind names and use them. Each has one way in, so its names are bound on every path.
import { block, braces, type Author } from "./author.js";
import { call, later, pairs, parallelCall, type Onward } from "./calls.js";

interface Scene {
  readonly author: Author;
  readonly hub: string;
  readonly group: string;
  readonly size: number;
  readonly onward: Onward;
}

/** The lines of a state that `hub` may send in. */
export function groupStretch(author: Author, hub: string, onward: Onward): string[] {
  const { name: group, size } = author.dice.one(author.signature.groups);
  const stretch = author.dice.one([poll, poll, poll, pickOne, pickOne, pickSome, volunteer, count]);
  return stretch({ author, hub, group, size, onward });
}

function bystander({ author, hub }: Scene): string | undefined {
  return author.dice.one(author.signature.singles.filter((name) => name !== hub));
}

/** A way out for when there may be nobody to draw on. */
function fallback({ author, hub, onward }: Scene, needed: boolean, rivals: string[] = []): string[] {
  return needed && !author.dice.slip(5) ? [author.transition(hub, onward(), { rivals })] : [];
}

function guarded({ author: { dice } }: Scene, set: string, whole: string, yes: string, no: string): string[] {
  const number = dice.between(1, 2);
  const tests = [
    `count(${set}) >= ${number}`,
    `count(${set}) == ${number}`,
    `count(${set}) != 0 and count(${set}) <= 2`,
  ];
  if (set !== whole) tests.push(`2 * count(${set}) > count(${whole})`, `count(${set}) == count(${whole})`);
  const rest = dice.slip(5) ? `when count(${set}) < ${number}` : "otherwise";
  return [`when ${dice.one(tests)}: ${yes}`, `${rest}: ${no}`];
}

function count(scene: Scene): string[] {
  const { author, hub, group, onward } = scene;
  return guarded(scene, group, group, author.transition(hub, onward()), author.transition(hub, onward()));
}

/** An `each` over `set` that binds `Yes`. `told` says whether the hub has just sent to the members. */
function each({ author, hub }: Scene, set: string, told: boolean, within: boolean, target: string): string {
  const { dice } = author;
  const down = () => `${hub} ${author.message()} to m`;
  const up = () => (dice.slip() ? "m decides d0" : `m ${author.message()} to ${hub}`);
  const answers = () => [
    `${up()} into Yes`,
    ...dice.some([up], 0.8).map((answer) => answer() + dice.one(["", " into No"])),
    ...dice.some([down], 0.25).map((prompt) => author.timer() + prompt()),
  ];
  const callee = dice.one(pairs(author).filter(({ finals }) => finals.length > 0));
  let dialogue: string[];
  if (callee && dice.chance(0.35)) {
    const sorts = dice.shuffled(callee.finals).map((name, i) => `${name} into ${i === 0 ? "Yes" : "No"}`);
    dialogue = [block(`call ${callee.name}(${told ? `m, ${hub}` : `${hub}, m`})`, sorts.slice(0, dice.between(1, 2)))];
  } else if (told) dialogue = answers();
  else if (dice.chance(0.25)) dialogue = [`${down()} into Yes`, ...dice.some([down], 0.6).map((other) => other())];
  else dialogue = [block(`${down()} then`, answers())];
  return `${block(`each m in ${set} with ${hub}${within ? " within 10s" : ""}`, dialogue)} -> ${target}`;
}

/** Hands `set` to a subprotocol with a group role, if there is one. */
function passOn({ author, hub, onward }: Scene, set: string, size: number): string | undefined {
  const fitting = later(author).filter(({ singles, groups }) => singles.length === 1 && groups.length === 1);
  const callee = author.dice.one(fitting.filter(({ groups }) => groups[0]!.size <= size || author.dice.slip(6)));
  return callee && author.state(call(author, callee, [hub, set], onward));
}

function afterPoll(scene: Scene): string {
  const { author, hub, group, onward } = scene;
  const { dice } = author;
  const other = bystander(scene);
  const tally = (by: string) =>
    author.state(...guarded(scene, "Yes", group, author.transition(by, onward()), author.transition(by, onward())));
  const plain = () => author.reach(onward(), hub);
  return dice.one([
    plain,
    () => tally(hub),
    () => {
      if (!other) return tally(hub);
      return author.state(
        `${hub} ${author.message()} to ${braces(dice.slip(8) ? [other] : [other, "Yes"])} -> ${tally(other)}`,
      );
    },
    () => author.state(`${hub} ${author.message()} to one w in Yes -> ${plain()}`, ...fallback(scene, true)),
    () =>
      author.state(
        `${block(`each m in ${dice.one(["Yes", `${group} - Yes`])} with ${hub}`, [`${hub} ${author.message()} to m`])} -> ${plain()}`,
      ),
    () => {
      const passed = passOn(scene, "Yes", 1);
      if (!passed) return plain();
      const least = dice.slip(5) ? 0 : 1;
      return author.state(
        `when count(Yes) >= ${least}: ${hub} decides d1 -> ${passed}`,
        `otherwise: ${author.transition(hub, onward())}`,
      );
    },
  ])();
}

/** After a deadline only those who answered may be addressed, so the protocol ends. */
function afterDeadline({ author, hub, group, onward }: Scene): string {
  if (author.finals.length === 0 || author.dice.slip(5)) return author.reach(onward(), hub);
  const audience = author.parties.filter((name) => name !== hub).map((name) => (name === group ? "Yes" : name));
  return author.state(`${hub} ${author.message()} to ${braces(audience)} -> ${author.dice.one(author.finals).name}`);
}

function poll(scene: Scene): string[] {
  const { author, hub, group } = scene;
  const { dice } = author;
  const outermost = author.signature === author.draft.signatures[0];
  const within = outermost ? dice.chance(0.3) : dice.slip(3);
  const told = dice.chance(0.3);
  if (dice.slip(2)) {
    const round = block(`each m in ${group} with ${hub}`, [`${hub} ${author.message()} to m`]);
    const itself = `T${author.extraStates.length}`;
    const endless = { name: author.state(`${round} -> ${itself}`), needs: [hub] };
    return [author.transition(hub, endless), author.transition(hub, scene.onward())];
  }
  const other = bystander(scene);
  const set = dice.slip()
    ? `{${group}, ${hub}}`
    : other && !told && !within && dice.chance(0.15)
      ? `{${group}, ${other}}`
      : group;
  const body = each(scene, set, told, within, within ? afterDeadline(scene) : afterPoll(scene));
  if (!told || dice.slip(2)) return [body];
  return [author.transition(hub, { name: author.state(body), needs: [hub, group] })];
}

function pickOne(scene: Scene): string[] {
  const { author, hub, group, size, onward } = scene;
  const { dice } = author;
  const other = bystander(scene);
  const rest = dice.chance(0.4) ? ` and ${author.message()} to ${dice.slip(4) ? group : `${group} - w`}` : "";
  const pick = `${hub} ${author.message()} to one w in ${group}${rest}`;
  const reply = () => `w ${author.message()} to ${hub} -> ${author.reach(onward(), hub)}`;
  const late = () => `${author.event(hub, [])} then ${pick} then ${reply()}`;
  const ways = [
    () => `${pick} then ${reply()}`,
    () => `${hub} picks one w in ${group} then ${hub} ${author.message()} to w then ${reply()}`,
  ];
  if (size > 0) ways.push(late);
  else if (dice.slip(6)) return [late()];
  if (other) {
    const introduction = () => `${hub} ${author.message()} to ${dice.slip(8) ? other : `{${other}, w}`}`;
    ways.push(() => `${pick} then ${introduction()} then ${other} ${author.message()} to w then ${reply()}`);
  }
  if (pairs(author).length > 0) {
    const given = () => dice.shuffled([hub, "w"]);
    ways.push(() => `${pick} -> ${author.state(call(author, dice.one(pairs(author)), given(), onward))}`);
    if (other) ways.push(() => `${pick} -> ${author.state(parallelCall(author, hub, ["w", other], onward))}`);
  }
  ways.push(() => {
    const passed = passOn({ ...scene, hub: "w" }, dice.slip(3) ? group : `${group} - w`, size - 1);
    return passed ? `${pick} -> ${passed}` : `${pick} then ${reply()}`;
  });
  return [dice.one(ways)(), ...fallback(scene, size === 0)];
}

function pickSome(scene: Scene): string[] {
  const { author, hub, group, size, onward } = scene;
  const { dice } = author;
  const least = dice.between(0, 2);
  const told = dice.chance(0.6);
  const pick = `${hub} ${told ? `${author.message()} to` : "picks"} some Team[${least}..] in ${group}`;
  const on = () => author.reach(onward(), hub);
  const ways = [
    () => author.state(each(scene, "Team", told, false, on())),
    () => passOn(scene, "Team", least) ?? on(),
    () => author.state(`${hub} ${author.message()} to Team and ${author.message()} to ${group} - Team -> ${on()}`),
  ];
  if (least > 0 && (told || dice.chance(0.3))) {
    const lead = () => `${hub} ${author.message()} to one w in Team then w ${author.message()} to {${hub}, Team - w}`;
    ways.push(() => author.state(`${lead()} -> ${on()}`));
  }
  return [`${pick} -> ${dice.one(ways)()}`, ...fallback(scene, size < least)];
}

/** Whichever member is first becomes the hub for the rest. */
function volunteer(scene: Scene): string[] {
  const { author, hub, group, size, onward } = scene;
  const { dice } = author;
  const audience = dice.slip(3) ? hub : dice.one([`{${hub}, ${group}}`, `{${hub}, ${group}} - lead`]);
  const report = author.state(`lead ${author.message()} to ${hub} -> ${author.reach(onward(), hub)}`);
  const next = dice.chance(0.5)
    ? report
    : author.state(each({ ...scene, hub: "lead" }, `${group} - lead`, dice.chance(0.5), false, report));
  const open = author.state(
    `any lead in ${group} ${author.message()} to ${audience} -> ${next}`,
    ...fallback(scene, size === 0, [group]),
  );
  return [author.transition(hub, { name: open, needs: [hub, group] })];
}
