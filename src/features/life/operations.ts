import { plural } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { type OwnerContext, operation } from '../../kernel/api/operation.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import type { Home } from '../../kernel/home/home.ts';
import { finishInterruptedCommit } from '../../kernel/home/transaction.ts';
import { asWriter } from '../../kernel/wake/recover.ts';
import { logPrinter } from '../scheduler/report.ts';
import { describeDeath, die } from './death.ts';
import { readEnded } from './epitaph.ts';
import { publishLife } from './publishing.ts';
import { currentLife, isLifeOn } from './record.ts';
import { runLives } from './run.ts';

function requireLife(home: Home): void {
  home.requireValidSettings();
  if (!isLifeOn(home))
    throw new Refusal(
      'This home lives no life (life.enabled).',
      'Make one that does: `selfsame init DIR --template life`.',
    );
}

function jobContextOf({ home, say, interactive, interruption }: OwnerContext): JobContext {
  return { home, say, watch: logPrinter(home, say, interactive), signal: interruption() };
}

export function lifeStatus(home: Home) {
  const { generation, birth, days, dreams } = currentLife(home);
  const data = {
    generation,
    days: days.length,
    dreams: dreams.filter(({ isDreamt }) => isDreamt).length,
    bornAt: birth?.at ?? null,
    min: birth?.min ?? home.settings['life.min'],
    max: birth?.max ?? home.settings['life.max'],
    hash: birth?.hash ?? null,
  };
  const age = birth ? `has lived ${plural(data.days, 'day')}, of ${data.min} to ${data.max}` : 'is not yet born';
  return { data, text: `generation ${generation} ${age}` };
}

const status = operation({
  name: 'life status',
  summary: 'Show the generation and its age. Nothing shows its span before it has died.',
  help: {
    heading: 'copies',
    group: 'Lives of hidden length, one after another: status, run, end, lineage, compare, verify.',
  },
  parameters: {},
  async owner({ home }) {
    await finishInterruptedCommit(home);
    requireLife(home);
    const { data, text } = lifeStatus(home);
    return { data, text: `${text.replace(/^g/, 'G')}.${data.hash ? `\nThe hash of its span: ${data.hash}` : ''}` };
  },
});

const run = operation({
  name: 'life run',
  summary: 'Live day after day until this life ends. At a cap or a usage limit it waits. Run it again to go on.',
  parameters: {
    generations: { help: 'How many lives, counting this one; 1 if left out.', type: 'count', optional: true },
    days: { help: 'Stop after this many days.', type: 'count', optional: true },
  },
  async owner(owner, { generations = 1, days }) {
    const { home } = owner;
    home.requireKeeper();
    requireLife(home);
    const { warnings, ...ran } = await runLives(jobContextOf(owner), generations, days);
    const now = lifeStatus(home);
    const lines = [
      ...ran.ended.flatMap((generation) => readEnded(home, generation) ?? []).map(describeDeath),
      `Lived ${plural(ran.days, 'day')}; ${now.text}.`,
      ...(ran.stopped ? [`Stopped. ${ran.stopped}`] : []),
    ];
    return { data: { ...ran, life: now.data }, text: lines.join('\n'), warnings, failed: Boolean(ran.stopped) };
  },
});

const end = operation({
  name: 'life end',
  summary: 'End this life now and archive it, as when its span is lost. Its epitaph says that you did.',
  parameters: { yes: { help: 'It cannot be undone, so this is required.', type: 'flag' } },
  async owner(owner, { yes }) {
    const { home } = owner;
    requireLife(home);
    const { generation } = currentLife(home);
    if (!yes) throw new Refusal(`That ends generation ${generation} for good.`, 'Add --yes.', 'usage');
    const context = jobContextOf(owner);
    // Taking the slot finishes a death that a crash had put off.
    const ended = await asWriter(context, () => readEnded(home, generation) ?? die(home, 'owner'));
    const fault = await publishLife(context);
    return {
      data: { generation, days: ended.days.length },
      text: describeDeath(ended),
      warnings: fault ? [fault] : [],
    };
  },
});

export const lifeOperations = [status, run, end];
