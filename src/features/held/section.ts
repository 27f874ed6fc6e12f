import { KB } from '../../base/text/quantity.ts';
import { relative } from '../../base/time/time.ts';
import { fitWithin, type Section } from '../../kernel/api/section.ts';
import { listHeld } from '../../kernel/gate/held.ts';

export const heldSection: Section = {
  name: 'held changes',
  order: 60,
  required: false,
  build({ home }) {
    const items = listHeld(home)
      // Not those that came over the bifrost, whose names are a stranger's words.
      .filter(({ wake }) => !wake.includes('-bank-'))
      .reverse()
      .map(({ id, path, reason, at }) => ({
        name: id,
        text: `- ${id}, ${relative(Date.parse(at), home.now())}: \`${path}\` did not land: ${reason}.`,
      }));
    if (items.length === 0) return undefined;
    const { texts, names } = fitWithin(items, 3 * KB);
    const preface =
      'These changes of yours are not in the files. They wait for the owner, so do not make them again as they were.';
    return {
      text: `# Held changes\n\n${preface}\n\n${texts.join('\n')}`,
      leftOut: { names, why: '`held list` has them.' },
    };
  },
};
