import { useState } from 'preact/hooks';
import { DAY, formatUsd } from '../../../base/text/quantity.ts';
import type { Item } from './answers.ts';
import { useRead } from './client.ts';
import { linkTo, useShell } from './context.ts';
import { formatInstant } from './format.ts';
import { Ago, Badge, Card, Heading, Loaded, toneOf } from './parts.tsx';

const PAGE = 50;

export const outcomeOf = ({ outcome }: Item<'log'>) => outcome ?? 'not landed';

export function WakeRow({ wake, isBrief }: { wake: Item<'log'>; isBrief?: boolean }) {
  const { id, at, kind, summary, cause, held, usage, undone } = wake;
  const { timezone } = useShell();
  const outcome = outcomeOf(wake);
  return (
    <a class="wake" href={linkTo('wakes', id)}>
      <span class={`dot ${toneOf(outcome)}`} title={outcome} />
      <span class="what">
        <span class="summary">{summary ?? cause}</span>
        <span class="row quiet">
          <span>
            {isBrief ? <Ago at={at} /> : formatInstant(at, 'time', timezone)} · {kind}
          </span>
          {outcome !== 'done' && <Badge word={outcome} />}
          {held.length > 0 && <Badge word={`${held.length} held`} />}
          {undone && <Badge word="undone" />}
        </span>
      </span>
      <span class="quiet">{formatUsd(usage.usd)}</span>
    </a>
  );
}

function Timeline({ wakes }: { wakes: Item<'log'>[] }) {
  const { timezone } = useShell();
  const days = Map.groupBy(wakes, ({ at }) => formatInstant(at, 'day', timezone));
  return (
    <>
      {[...days].map(([day, some]) => (
        <Card key={day} title={day}>
          <div class="list">
            {some.map((wake) => (
              <WakeRow key={wake.id} wake={wake} />
            ))}
          </div>
        </Card>
      ))}
      {wakes.length === PAGE && (
        <a class="button" href={linkTo('wakes-before', wakes.at(-1)?.id)}>
          Earlier wakes
        </a>
      )}
    </>
  );
}

/** `subject` is the wake or the date before which the page begins. */
export function Wakes({ subject }: { subject: string | undefined }) {
  const [date, setDate] = useState('');
  const jump = (event: Event) => {
    event.preventDefault();
    location.hash = linkTo('wakes-before', new Date(Date.parse(date) + DAY).toISOString().slice(0, 10));
  };
  return (
    <>
      <Heading title="Wakes">
        {subject && <a href={linkTo('wakes')}>Latest</a>}
        <form class="row" onSubmit={jump}>
          <input
            type="date"
            aria-label="Day"
            required
            max="9999-12-30"
            value={date}
            onInput={(event) => setDate(event.currentTarget.value)}
          />
          <button type="submit">Go</button>
        </form>
      </Heading>
      <Loaded reading={useRead('log', { limit: PAGE, before: subject })} empty="There is no wake here.">
        {(wakes) => <Timeline wakes={wakes} />}
      </Loaded>
    </>
  );
}
