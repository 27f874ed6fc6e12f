import type { Item } from './answers.ts';
import { useRead } from './client.ts';
import { Button, Composer, FILING, useMayCall } from './controls.tsx';
import { Ago, Badge, Card, Facts, Heading, Loaded } from './parts.tsx';

const LATEST_ENDED = 100;

const isInForce = ({ status }: Item<'directive list'>) => status === 'open' || status === 'claimed';

function Directive({
  directive,
  decision,
}: {
  directive: Item<'directive list'>;
  decision?: Item<'decisions'> | undefined;
}) {
  const { id, status, standing, priority, received, asked, project, check, claim, text } = directive;
  return (
    <article class="item" aria-label={id}>
      <header class="spread">
        <div class="row">
          <h3>{id}</h3>
          <Badge word={status} />
          {standing && <Badge word="rule" />}
          {priority !== 'normal' && <Badge word={priority} />}
          {asked > 1 && <Badge word={`asked ${asked} times`} />}
          {typeof claim?.verified === 'boolean' && <Badge word={claim.verified ? 'checked' : 'check failed'} />}
        </div>
        <span class="row quiet">
          {received && <Ago at={received} />}
          {status === 'open' && <Button label="Cancel" call="directive cancel" input={{ id }} />}
          {!isInForce(directive) && <Button label="Reopen" call="directive reopen" input={{ id }} />}
        </span>
      </header>
      <p class="verbatim">{text}</p>
      <Facts
        look="facts"
        of={{
          Project: project,
          Check: check && <code>{check}</code>,
          Evidence: claim?.evidence,
          Result: claim?.result,
        }}
      />
      <div class="row">
        {decision?.choices.map((label, index) => (
          <Button key={label} label={label} call="decide" input={{ key: decision.key, index }} isMain={index === 0} />
        ))}
      </div>
    </article>
  );
}

function Lists({ all }: { all: Item<'directive list'>[] }) {
  const { data: decisions } = useRead('decisions');
  const ended = all.filter((each) => !isInForce(each)).reverse();
  return (
    <>
      <Card title="In force">
        {ended.length === all.length && <p class="quiet">No directive is open.</p>}
        {all.filter(isInForce).map((each) => (
          <Directive key={each.id} directive={each} decision={decisions?.find(({ id }) => id === each.id)} />
        ))}
      </Card>
      {ended.length > 0 && (
        <Card
          title="Ended"
          aside={
            ended.length > LATEST_ENDED && (
              <span class="quiet">
                The last {LATEST_ENDED} of {ended.length}
              </span>
            )
          }
        >
          {ended.slice(0, LATEST_ENDED).map((each) => (
            <Directive key={each.id} directive={each} />
          ))}
        </Card>
      )}
    </>
  );
}

export function Directives() {
  const mayCall = useMayCall();
  return (
    <>
      <Heading title="Directives" />
      {mayCall('directive add') && (
        <Card title="A new directive">
          <Composer prompt="A task ends, and a rule does not" ways={FILING} />
        </Card>
      )}
      <Loaded reading={useRead('directive list')}>{(all) => <Lists all={all} />}</Loaded>
    </>
  );
}
