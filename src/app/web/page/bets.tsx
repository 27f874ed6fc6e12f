import type { Item } from './answers.ts';
import { useRead } from './client.ts';
import { useShell } from './context.ts';
import { Button } from './controls.tsx';
import { formatInstant } from './format.ts';
import { Ago, Badge, Card, Facts, Heading, Loaded, Meter, Remarks } from './parts.tsx';

function Bet({ bet }: { bet: Item<'bet list'> }) {
  const { slot, state, title, lane, medium, count, deferrals, deadline, underReview, restsOnPraise, history } = bet;
  const { ritual } = useShell();
  return (
    <Card
      title={slot}
      aside={
        <span class="row">
          {underReview && <Badge word="review owed" />}
          <Badge word={state} />
        </span>
      }
    >
      <h3 class="lead">{title}</h3>
      <Facts look="facts" of={{ Lane: lane, Medium: medium, Deadline: deadline && <Ago at={deadline} /> }} />
      <Meter label="Counter, which arms it" used={count} cap={ritual.armAt} format={String} />
      <Meter label="Deferrals in a row" used={deferrals} cap={ritual.deferrals} format={String} />
      <Remarks tone="warn" texts={restsOnPraise ? ['Its last yes rested on your praise alone.'] : []} />
      {state === 'rut' && (
        <div class="row">
          <Button label="Lift the rut" call="bet lift" input={{ slot }} />
        </div>
      )}
      <details>
        <summary>Its latest moves</summary>
        {history.toReversed().map(({ at, verb, text }) => (
          <p key={at + verb} class="item">
            <span class="quiet">
              <Badge word={verb} /> <Ago at={at} />
            </span>
            {text}
          </p>
        ))}
      </details>
    </Card>
  );
}

function Grave({ grave: { title, slot, at, formerly, because, tripwire } }: { grave: Item<'bet graveyard'> }) {
  return (
    <article class="item">
      <header class="spread">
        <h3>{title}</h3>
        <span class="quiet">
          {slot} · {formatInstant(at, 'shortDay')}
        </span>
      </header>
      <Facts look="facts" of={{ Because: because, Formerly: formerly.join('; '), Tripwire: tripwire?.text }} />
    </article>
  );
}

export function Bets() {
  const { slots } = useShell().ritual;
  return (
    <>
      <Heading title="Bets" />
      <Loaded reading={useRead('bet list')}>
        {(bets) => (
          <div class="grid">
            {bets.map((bet) => (
              <Bet key={bet.id} bet={bet} />
            ))}
            {slots
              .filter((slot) => !bets.some((bet) => bet.slot === slot))
              .map((slot) => (
                <Card key={slot} title={slot}>
                  <p class="quiet">This slot is empty.</p>
                </Card>
              ))}
          </div>
        )}
      </Loaded>
      <Card title="Graveyard">
        <Loaded reading={useRead('bet graveyard')} empty="No bet has been killed.">
          {(graves) => graves.toReversed().map((grave) => <Grave key={grave.id} grave={grave} />)}
        </Loaded>
      </Card>
    </>
  );
}
