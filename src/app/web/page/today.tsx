import { formatCount, formatUsd, plural } from '../../../base/text/quantity.ts';
import type { Status } from '../status.ts';
import type { Item } from './answers.ts';
import { useRead } from './client.ts';
import { linkTo, useShell } from './context.ts';
import { Button, Composer, FILING, useMayCall } from './controls.tsx';
import { formatRelative, formatShort } from './format.ts';
import { Ago, Badge, Card, Facts, Heading, Loaded, Meter, Remarks, Sentence } from './parts.tsx';
import { totalsOf } from './spend.tsx';
import { Needs, Unread } from './waiting.tsx';
import { WakeRow } from './wakes.tsx';

function useVerdict(status: Status): [tone: string, title: string, detail: string] {
  const { canWrite, isScheduled } = useShell();
  const { healthy, paused, openWake, daemon, night, nextWakeAt, nextWakeCause } = status;
  const when = nextWakeAt && (Date.parse(nextWakeAt) <= Date.now() ? 'due now' : formatRelative(nextWakeAt));
  const next = when
    ? `Next wake ${when}: ${nextWakeCause}.`
    : 'No wake is planned. A message or a directive starts one.';
  if (!canWrite) return ['plain', 'A read-only copy', 'It has no key, so it shows the home and changes nothing.'];
  if (!healthy) return ['bad', 'It cannot work', 'See below for why.'];
  if (openWake?.state === 'running') return ['busy', 'Awake', `Wake ${openWake.id} is running.`];
  if (night?.stage) return ['busy', 'In its night', `It is at the stage ${night.stage}.`];
  if (paused) return ['warn', 'Paused', 'No wake starts until you resume. Messages and directives still queue.'];
  if (!isScheduled) return ['good', 'Healthy', 'This home schedules no wakes.'];
  if (daemon !== 'running') return ['warn', 'The daemon is not running', `${next} That needs \`selfsame run\`.`];
  if (status.block) return ['warn', 'Waiting to try again', `${status.block.reason} ${next}`];
  return ['good', 'Healthy, and asleep', next];
}

function Health({ status }: { status: Status }) {
  const [tone, title, detail] = useVerdict(status);
  const { isScheduled } = useShell();
  return (
    <section class="card" aria-label="Health">
      <div class="spread wrapping">
        <div class={`verdict ${tone}`}>
          <h2>{title}</h2>
          <p>
            <Sentence text={detail} />
          </p>
        </div>
        {isScheduled && (
          <div class="row">
            {!status.paused && <Button label="Wake now" call="wake" />}
            <Button
              label={status.paused ? 'Resume' : 'Pause'}
              call={status.paused ? 'resume' : 'pause'}
              isMain={status.paused}
            />
          </div>
        )}
      </div>
      <Remarks tone={status.healthy ? 'warn' : 'bad'} texts={status.problems} />
    </section>
  );
}

function Week({ days }: { days: Item<'spending'>[] }) {
  const { cost, wakes, unfinished, landed } = totalsOf(days);
  return (
    <Facts look="figures" of={{ Wakes: wakes, 'Did not finish': unfinished, 'Files changed': landed, Cost: cost }} />
  );
}

function Caps({ spend: { day, month } }: Status) {
  const { caps } = useShell();
  return (
    <Card title="Spend" aside={<a href={linkTo('spend')}>Charts</a>}>
      <Meter label="Today" used={day.charged.usd} cap={caps.day.usd} format={formatUsd} />
      <Meter label="This month" used={month.charged.usd} cap={caps.month.usd} format={formatUsd} />
      <Meter label="Wakes today" used={day.charged.wakes} cap={caps.day.wakes} format={formatCount} />
      <Meter label="Minutes today" used={day.charged.minutes} cap={caps.day.minutes} format={formatCount} />
      <Meter label="Tokens today" used={day.charged.tokens} cap={caps.day.tokens} format={formatShort} />
      {day.wakesOfUnknownCost > 0 && (
        <p class="quiet">The cost of {plural(day.wakesOfUnknownCost, 'wake')} today is not known.</p>
      )}
    </Card>
  );
}

function State({ engine, sandbox, night, life, inbox, comingUp }: Status) {
  const reminder = comingUp.find(({ what }) => what.startsWith('reminder '));
  const facts = {
    Engine: `${engine.kind}${engine.model ? ` (${engine.model})` : ''}, ${engine.billing}`,
    Sandbox: sandbox.active ? 'on' : <span class="bad">off: {sandbox.detail}</span>,
    Inbox: inbox ? `${plural(inbox, 'message')} for the agent` : undefined,
    'Last night': night?.last && (
      <>
        <a href={linkTo('nights', night.last.id)}>{night.last.id}</a> <Badge word={night.last.outcome} />
      </>
    ),
    'Next reminder': reminder && (
      <>
        <Ago at={reminder.at} />: {reminder.about}
      </>
    ),
    'Next night': night?.nextAt && (Date.parse(night.nextAt) > Date.now() ? <Ago at={night.nextAt} /> : 'due now'),
    Life: life && `generation ${life.generation}, ${life.bornAt ? `${plural(life.days, 'day')} old` : 'not yet born'}`,
  };
  return (
    <Card title="Running on">
      <Facts look="facts" of={facts} />
    </Card>
  );
}

export function Today() {
  const { uses, canWrite } = useShell();
  const mayCall = useMayCall();
  const status = useRead('status');
  const decisions = useRead('decisions');
  const outbox = useRead('outbox list');
  const week = useRead('spending', { days: 7 });
  const latest = useRead('log', { limit: 3 });
  const mail = (isQuestion: boolean) => outbox.data?.filter(({ kind }) => (kind === 'question') === isQuestion) ?? [];
  return (
    <>
      <Heading title="Today" />
      <Loaded reading={status}>{(data) => <Health status={data} />}</Loaded>
      <div class="columns">
        <div class="stack">
          {uses.wakes && (
            <Card title="The last seven days" aside={<a href={linkTo('wakes')}>All wakes</a>}>
              <Loaded reading={week}>{(days) => <Week days={days} />}</Loaded>
              <Loaded reading={latest} empty="There has been no wake yet.">
                {(wakes) => (
                  <div class="list">
                    {wakes.map((wake) => (
                      <WakeRow key={wake.id} wake={wake} isBrief />
                    ))}
                  </div>
                )}
              </Loaded>
            </Card>
          )}
          <Loaded reading={decisions}>
            {(all) => <Needs decisions={all} questions={mail(true)} status={status.data} />}
          </Loaded>
          <Loaded reading={outbox}>{() => <Unread mails={mail(false)} />}</Loaded>
        </div>
        <div class="stack">
          {status.data && uses.spend && <Caps {...status.data} />}
          {canWrite && (
            <Card title="Write to it">
              <Composer
                prompt={mayCall('directive add') ? 'A message, or a directive' : 'A message'}
                ways={{ Send: ['send'], ...FILING }}
              />
            </Card>
          )}
          {status.data && <State {...status.data} />}
        </div>
      </div>
    </>
  );
}
