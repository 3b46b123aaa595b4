// A subprotocol that repeats its first message, so that a recipient may be unsure which call a message is in.
import { block, braces, type Author } from "./author.js";

export function writeBatch(author: Author): string[] {
  const { dice, parties, signature } = author;
  const [sender, answerer] = signature.singles;
  const tell = (message: string) => `${sender} ${message} to ${braces(parties.slice(1))}`;
  const item = tell(author.message());
  const perhapsSilent = (word: string) => (dice.chance(0.5) ? `${sender} decides ${word}` : tell(author.message()));
  const nests = dice.chance(0.5);

  const more = [dice.chance(0.5) ? `${item} -> More` : `${perhapsSilent("again")} -> First`];
  more.push(
    ...signature.finals.map((name) => `${nests ? tell(author.message()) : perhapsSilent(`to${name}`)} -> ${name}`),
  );
  const states = [block("initial state First", [`${item} -> More`])];
  if (nests) {
    more.push(`${perhapsSilent("nest")} -> Inner`);
    const owing = author.state(author.transition(dice.one([sender!, answerer!]), dice.one(author.finals)));
    states.push(block("state Inner", [block(`call ${signature.name}(${parties.join(", ")})`, [`_ -> ${owing}`])]));
  }
  return [...states, block("state More", more), ...author.extraStates];
}
