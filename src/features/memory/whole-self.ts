import { KB } from '../../base/text/quantity.ts';
import { fence, oneLine } from '../../base/text/text.ts';
import { fitWithin, type Section } from '../../kernel/api/section.ts';
import { loadCapped, PRINCIPLES_FILE } from './hot.ts';
import { topIndexes } from './indexes.ts';

const COVENANT_FILE = 'covenant.md';
const INDEXES_BYTES = 256 * KB;

/** The briefing sections that a wake gets, besides the kernel, if it may change the self. */
export const wholeSelfSections: Section[] = [
  {
    name: 'principles',
    order: 12,
    depth: 'whole',
    required: true,
    build: (home) =>
      `# Your principles (${PRINCIPLES_FILE})\n\n${home.size(PRINCIPLES_FILE) > 0 ? fence(loadCapped(home, PRINCIPLES_FILE)) : 'You have none yet.'}`,
  },
  {
    name: 'covenant',
    order: 14,
    depth: 'whole',
    required: true,
    build(home) {
      const text = home.text(COVENANT_FILE);
      return `# The covenant (${COVENANT_FILE})\n\n${text ? fence(text) : 'There is none yet.'}`;
    },
  },
  {
    name: 'indexes',
    order: 33,
    depth: 'whole',
    required: false,
    build({ home }) {
      const items = topIndexes(home).map((path) => ({
        name: oneLine(path),
        text: `## ${oneLine(path)}\n\n${fence(home.text(path) ?? '')}`,
      }));
      const { texts, names } = fitWithin(items, INDEXES_BYTES);
      return {
        text: ['# Your indexes', ...texts].join('\n\n'),
        leftOut: { names, why: 'Read them before you change the self.' },
      };
    },
  },
];
