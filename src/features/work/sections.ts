import { packageText } from '../../base/system/package.ts';
import { KB } from '../../base/text/quantity.ts';
import { fence } from '../../base/text/text.ts';
import { fitWithin, type Section } from '../../kernel/api/section.ts';
import { describeAction, describeRequest } from './action-operations.ts';
import { latestEnded, openRequests } from './action-requests.ts';
import { clonedNames, clonePath } from './clones.ts';
import { INSTRUCTION_BYTES, inspect } from './inspect.ts';
import { describeInspection } from './workspace-operations.ts';

const workspaces: Section = {
  name: 'workspaces',
  order: 50,
  required: false,
  async build({ home }) {
    const all = [...home.settings.workspaces];
    if (all.length === 0) return undefined;
    const found = await inspect(home, clonedNames(home));
    const lines = all.map(([name, origin]) => {
      const place = found.has(name) ? `, in ${clonePath(home, name)}` : '';
      return `- ${name}${place}: ${describeInspection(found.get(name))}. Its origin is ${origin}.`;
    });
    const files = [...found].flatMap(([name, { instructions }]) =>
      instructions.map(({ source, text }) => ({
        name: `${name} ${source}`,
        text: `## Instructions of ${name}, from ${source}\n\n${fence(text)}`,
      })),
    );
    const { texts, names } = fitWithin(files, INSTRUCTION_BYTES);
    return {
      text: [packageText('prompts/workspaces.md').trim(), lines.join('\n'), ...texts].join('\n\n'),
      leftOut: { names, why: 'They did not fit. Read them with `git show` before you work there.' },
    };
  },
};

const actions: Section = {
  name: 'actions',
  order: 55,
  required: false,
  build({ home }) {
    const all = [...home.settings.actions];
    if (all.length === 0) return undefined;
    const items = [
      ...all.map(([name, action]) => ({ name, text: `- ${name}: ${describeAction(action)}` })),
      ...[...openRequests(home), ...latestEnded(home, 5)].map((request) => ({
        name: request.id,
        text: `- Request ${describeRequest(home, request)}`,
      })),
    ];
    const { texts, names } = fitWithin(items, 12 * KB);
    return {
      text: `${packageText('prompts/actions.md').trim()}\n\n${texts.join('\n')}`,
      leftOut: { names, why: '`action list` shows them.' },
    };
  },
};

export const workSections = [workspaces, actions];
