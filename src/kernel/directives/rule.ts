import { decodeText } from '../../base/text/text.ts';
import type { Rule } from '../gate/rules.ts';
import { readDirectives, sizeProblem } from './directives.ts';

/**
 * A gate rule against a change that makes a directive unreadable, or the directives too long. Either would stop every
 * wake if the owner applied the held change.
 */
export const directivesStayValid: Rule = ({ path, after }, home) => {
  if (!path.startsWith('directives/') || !after) return undefined;
  const name = path.slice('directives/'.length);
  const changed = readDirectives({ list: () => [name], text: () => decodeText(after.bytes) });
  const others = readDirectives(home).directives.filter(({ id }) => `${id}.md` !== name);
  const problem = changed.problems[0]?.replace(/\.$/, '') ?? sizeProblem(home, [...others, ...changed.directives]);
  return problem && `it would stop every wake: ${problem}`;
};
