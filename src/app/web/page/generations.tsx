import { formatUsd } from '../../../base/text/quantity.ts';
import type { Item } from './answers.ts';
import { useRead } from './client.ts';
import { useShell } from './context.ts';
import { formatInstant } from './format.ts';
import { Markdown } from './markdown.tsx';
import { Badge, Card, Facts, Heading, Loaded } from './parts.tsx';

function Generation({ life }: { life: Item<'life lineage'> }) {
  const {
    generation,
    state,
    bornAt,
    days,
    works,
    dreams,
    usd,
    identityDays,
    identityDrift,
    finalLetterDay,
    lastWords,
  } = life;
  const facts = {
    Born: formatInstant(bornAt, 'both', useShell().timezone),
    Model: life.models.join(', '),
    Identity: identityDays.length > 0 && `changed on day ${identityDays.join(', ')}`,
    Drift: identityDrift !== null && `${Math.round(100 * identityDrift)}% of its words about itself`,
    'Final letter': finalLetterDay && `on day ${finalLetterDay}`,
    'Failed days': life.failedDays || undefined,
    Unsandboxed: life.unsandboxed > 0 && `${life.unsandboxed} of its wakes could have read its span`,
  };
  return (
    <Card title={`Generation ${generation}`} aside={<Badge word={state} />}>
      <Facts
        look="figures"
        of={{ [state === 'living' ? 'Days so far' : 'Days']: days, Works: works, Dreams: dreams, Cost: formatUsd(usd) }}
      />
      <Facts look="facts" of={facts} />
      {lastWords && (
        <div class="item">
          <h3>Its {state === 'living' ? 'latest' : 'last'} words about itself</h3>
          <Markdown text={lastWords} />
        </div>
      )}
    </Card>
  );
}

export function Generations() {
  return (
    <>
      <Heading title="Generations" />
      <Loaded reading={useRead('life lineage')} empty="No generation has been born yet.">
        {(lives) => lives.toReversed().map((life) => <Generation key={life.name} life={life} />)}
      </Loaded>
    </>
  );
}
