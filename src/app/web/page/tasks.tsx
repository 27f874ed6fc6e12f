import { useState } from 'preact/hooks';
import type { Item } from './answers.ts';
import { useRead } from './client.ts';
import { Markdown } from './markdown.tsx';
import { Card, Facts, Heading, Loaded } from './parts.tsx';

const GROUPS = ['Claimed', 'Ready', 'Waiting', 'Closed lately'] as const;

function groupOf({ status, holder, state }: Item<'task list'>): (typeof GROUPS)[number] {
  if (status === 'closed') return 'Closed lately';
  if (holder) return 'Claimed';
  return state === 'ready' ? 'Ready' : 'Waiting';
}

function Details({ id }: { id: string }) {
  return (
    <Loaded reading={useRead('task show', { id })}>
      {({ description = '', fields = {} }) => (
        <div class="item">
          <Markdown text={description} />
          <Facts look="facts" of={fields} />
        </div>
      )}
    </Loaded>
  );
}

function Task({ task: { id, title, priority, state, serves } }: { task: Item<'task list'> }) {
  const [isOpen, setOpen] = useState(false);
  const remarks = [id, `P${priority}`, !['ready', 'closed'].includes(state) && state, serves && `serves ${serves}`];
  return (
    <details class="task" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {title}
        <div class="quiet">{remarks.filter(Boolean).join(' · ')}</div>
      </summary>
      {isOpen && <Details id={id} />}
    </details>
  );
}

function Group({ name, tasks }: { name: string; tasks: Item<'task list'>[] }) {
  if (tasks.length === 0) return null;
  return (
    <Card title={name} aside={<span class="quiet">{tasks.length}</span>}>
      <div class="list">
        {tasks.map((task) => (
          <Task key={task.id} task={task} />
        ))}
      </div>
    </Card>
  );
}

export function Tasks() {
  const [limit, setLimit] = useState(200);
  const { warnings, ...reading } = useRead('task list', { all: true, limit });
  return (
    <>
      <Heading title="Tasks" />
      <Loaded
        reading={{ ...reading, warnings: warnings?.filter((text) => !text.includes('--limit')) }}
        empty="There is no task."
      >
        {(tasks) =>
          GROUPS.map((name) => <Group key={name} name={name} tasks={tasks.filter((task) => groupOf(task) === name)} />)
        }
      </Loaded>
      {reading.data?.length === limit && (
        <button type="button" onClick={() => setLimit(2 * limit)}>
          Show those of lower priority
        </button>
      )}
    </>
  );
}
