import type { Item } from './answers.ts';
import { useRead } from './client.ts';
import { linkTo } from './context.ts';
import { Ago, Badge, Card, Facts, Heading, Loaded } from './parts.tsx';

function Bud({ bud: { name, state, heardAt, tasks, asking } }: { bud: Item<'bud list'> }) {
  const task =
    tasks.length > 0 ? <a href={linkTo('tasks')}>{tasks.join(', ')}</a> : asking ? 'it asks for one' : 'none';
  return (
    <Card title={name} aside={<Badge word={state} />}>
      <Facts look="facts" of={{ 'Last heard': heardAt ? <Ago at={heardAt} /> : 'never', Task: task }} />
    </Card>
  );
}

export function Buds() {
  return (
    <>
      <Heading title="Buds" />
      <p class="quiet">Copies that work elsewhere, as of the last gathering. Times are to the hour.</p>
      <Loaded reading={useRead('bud list')} empty="There is no bud.">
        {(buds) => (
          <div class="grid">
            {buds.map((bud) => (
              <Bud key={bud.name} bud={bud} />
            ))}
          </div>
        )}
      </Loaded>
    </>
  );
}
