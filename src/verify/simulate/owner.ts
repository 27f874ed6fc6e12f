// The simulated owner, who comes by once or twice a day.

import { HOUR, KB } from '../../base/text/quantity.ts';
import type { Mail } from '../../features/mail/mail.ts';
import { allDecisions } from '../../kernel/api/decision.ts';
import { type Caller, callAsOwner } from '../../kernel/api/owner-call.ts';
import type { Directive } from '../../kernel/directives/directives.ts';
import { handleRules } from './rules.ts';
import type { Simulator } from './state.ts';

const VERBS = ['Plant', 'Weigh', 'Water', 'List', 'Draw', 'Mend', 'Count', 'Label'];
const THINGS = ['leeks', 'beehives', 'seed trays', 'apple trees', 'fences', 'compost heaps', 'Würzkräuter', '茶畑'];
const MOST_OPEN = 8;

export async function visitIfDue(caller: Caller, simulator: Simulator): Promise<void> {
  const { state } = simulator;
  if (state.now < state.ownerAt) return;
  state.ownerAt = state.now + Math.round(simulator.between(6, 24) * HOUR);
  const call = async <Data>(name: string, input: object) => (await callAsOwner(caller, name, input)).data as Data;
  const sentence = () =>
    `${simulator.pick(VERBS)} ${Math.round(simulator.between(2, 9999))} ${simulator.pick(THINGS)}.`;
  const send = async (text: string) => {
    state.messages[(await call<Mail>('send', { text })).id] = text;
  };

  for (const { kind, id } of allDecisions(caller.home)) {
    if (kind === 'held' || kind === 'proposal') await call('held drop', { id });
    else if (kind === 'claim' && simulator.chance(0.7)) {
      await call('directive close', { id });
      delete state.directives[id];
    }
  }
  if (simulator.chance(0.4) && Object.keys(state.directives).length < MOST_OPEN) {
    const text = `${sentence()}\n\n- ${sentence()}\n- "${sentence()}" # is no comment`;
    state.directives[(await call<Directive>('directive add', { text })).id] = text;
    state.filed++;
  }
  if (simulator.chance(0.5)) await send(sentence());
  // More than a briefing's inbox holds.
  if (simulator.chance(state.scenario.faultRate / 2))
    for (let part = 0; part < 4; part++)
      await send(
        `${sentence()} `
          .repeat(KB)
          .slice(0, 10 * KB)
          .concat('End.'),
      );
  await handleRules(caller, simulator);
  await call('outbox done', { id: 'all' });
}
