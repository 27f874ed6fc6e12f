// The operations that only read tasks.

import { columns, oneLine } from '../../base/text/text.ts';
import { operation, type Reply } from '../../kernel/api/operation.ts';
import type { Home } from '../../kernel/home/home.ts';
import { Board, type BoardSummary, readBoardSummary } from './board.ts';
import { Readiness } from './graph.ts';
import { descriptionOf, holderOf, spellId, type Task } from './task.ts';

const LISTED = 20;

export const id = { help: 'Such as T-1a2b3c.', position: 'word' } as const;
const limit = { help: `How many; ${LISTED} if left out.`, type: 'count', optional: true } as const;

export function taskData(home: Home, readiness: Readiness, task: Task) {
  const { id, title, status, priority, after, fields } = task;
  const holder = holderOf(task, home.now()) ?? null;
  return {
    id,
    title,
    status,
    priority,
    state: readiness.stateOf(task),
    after,
    serves: fields.serves ?? null,
    holder,
    lease: holder && fields.lease,
  };
}

function listing(
  home: Home,
  choose: (board: BoardSummary, readiness: Readiness) => Task[],
  most: number,
  none: string,
): Reply {
  const board = readBoardSummary(home);
  const readiness = new Readiness(home, board, home.now());
  const all = choose(board, readiness);
  const data = all.slice(0, most).map((task) => taskData(home, readiness, task));
  const rows = data.map(({ id, priority, title, state, serves }) => [
    id,
    `P${priority}`,
    oneLine(title, 70),
    state,
    (serves && readiness.purposeOf(serves)) ?? '',
  ]);
  const rest = all.length > most ? [`${all.length - most} more are not shown; --limit shows them.`] : [];
  return { data, text: columns(rows) || none, warnings: [...board.problems.slice(0, 10), ...rest] };
}

const list = operation({
  name: 'task list',
  summary: 'List the tasks that are not closed, by priority, each with what it waits for.',
  help: { heading: 'work', group: 'Work that outlasts a wake: list, ready, show, add, claim, release, close, edit.' },
  page: { reads: ['limit', 'all'] },
  parameters: {
    limit: { ...limit, help: 'How many; 200 if left out.' },
    all: { help: 'Also those that were closed lately.', type: 'flag' },
  },
  read({ home }, { limit = 200, all }) {
    const choose = ({ tasks }: BoardSummary) =>
      [...tasks.values()]
        .filter(({ status }) => all || status !== 'closed')
        .sort((one, other) => one.priority - other.priority);
    return listing(home, choose, limit, 'There is no task.');
  },
});

const ready = operation({
  name: 'task ready',
  summary: 'List the tasks that can be begun now and that nobody has claimed, the most pressing first.',
  parameters: { limit },
  read: ({ home }, { limit = LISTED }) =>
    listing(home, (_board, readiness) => readiness.ready(), limit, 'No task is ready.'),
});

const show = operation({
  name: 'task show',
  summary: 'Show one task, with its description and the tasks that wait for it.',
  page: { reads: ['id'] },
  parameters: { id },
  read({ home }, input) {
    const board = new Board(home);
    const line = !board.lookUp(input.id) && board.compacted.get(spellId(input.id));
    if (line) return { data: { id: spellId(input.id), status: 'closed', line }, text: line };
    const task = board.find(input.id);
    const blocks = [...board.tasks.values()].filter(({ after }) => after.includes(task.id)).map((each) => each.id);
    const data = {
      ...taskData(home, new Readiness(home, board, home.now()), task),
      blocks,
      fields: task.fields,
      description: descriptionOf(task),
    };
    const rows = Object.entries({ ...task.fields, status: data.state, blocks: blocks.join(', ') }).filter(
      ([, value]) => value,
    );
    return { data, text: [`${task.id} ${task.title}`, columns(rows), data.description].filter(Boolean).join('\n\n') };
  },
});

export const taskViews = [list, ready, show];
