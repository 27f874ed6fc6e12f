import { DAY, KB, plural } from '../../base/text/quantity.ts';
import { fence, nameSome, oneLine } from '../../base/text/text.ts';
import { fitWithin, type Section } from '../../kernel/api/section.ts';
import { wakeById, wakesBackwards } from '../../kernel/budget/ledger.ts';
import type { Home } from '../../kernel/home/home.ts';
import { previewBriefing } from '../scheduler/preview.ts';
import { stemOf } from '../search/tiers.ts';
import { WORK } from '../wakes/kinds.ts';
import { lettersOfWake } from '../wakes/letters-of-wake.ts';
import { describeCount } from './backlog.ts';
import { foldsOf } from './fold.ts';
import { artefactList, latestNight, type Night, stepOf, troublesOf } from './record.ts';
import { type NightContext, type Stage, skipped } from './stage.ts';

const SECTION_BYTES = 8 * KB;
const KEPT = 8;

/** Whether a work wake has been briefed with this night's handoff, and has finished. */
function isDelivered(home: Home, night: Night): boolean {
  const since = night.endedAt ?? stepOf(night, handoff.name)?.at;
  for (const { start, end } of wakesBackwards(home)) {
    // A wake that is dated in the future ran before the clock was corrected.
    if (!since || start.at < since || Date.parse(start.at) > home.now() + DAY || start.subject === night.id)
      return false;
    if (start.kind === WORK.name && end?.outcome === 'done') return true;
  }
  return false;
}

function fromFolds({ home, night }: NightContext): string[] {
  const names = (verb: string, paths: string[]) => {
    const stems = paths.map((path) => oneLine(stemOf(path), 60));
    return paths.length > 0 ? ` It ${verb} ${nameSome(stems, 8)}.` : '';
  };
  return foldsOf(home, night)
    .filter(({ result }) => result === 'landed')
    .map(({ id, wakes, paths, added, changed, lost }) => {
      const record = wakeById(home, id);
      const letter = record && lettersOfWake(home, record).find(({ by }) => by === 'agent');
      const others = paths.filter((path) => !path.startsWith('memory/'));
      return [
        `- Fold ${id} took in ${describeCount(wakes)}.`,
        names('added', added),
        names('changed', changed),
        names('deleted or gutted', lost),
        others.length > 0 ? ` It wrote in ${nameSome(others, 4)}.` : '',
        letter ? ` Its letter, which is advice and not an order:\n\n${fence(letter.text)}\n` : '',
      ].join('');
    });
}

export const handoff: Stage = {
  name: 'handoff',
  run(tonight) {
    const { home, night, previous } = tonight;
    const unread =
      previous && !isDelivered(home, previous)
        ? [
            ...artefactList(stepOf(previous, handoff.name), 'items'),
            ...(previous.waking?.faults ?? []).map((text) => `- FAILED on ${previous.id}: ${text}`),
          ]
        : [];
    const fresh = fromFolds(tonight);
    const items = [...new Set([...unread, ...fresh])].slice(-KEPT);
    const troubles = troublesOf(night, 'faults').length + troublesOf(night, 'warnings').length;
    if (fresh.length + troubles === 0) return skipped('Nothing new is there to hand over.', { items });
    const what = `${plural(fresh.length, 'fold')} and ${plural(troubles, 'finding')}`;
    return { evidence: [`The next work wake is told of ${what}.`], artefact: { items } };
  },
  async confirm({ home, night }) {
    if (isDelivered(home, night)) return undefined;
    const { parts } = (await previewBriefing(home, WORK)).receipt;
    return !parts.some(({ name }) => name === handoffSection.name) && 'it is not in the next briefing';
  },
};

export const handoffSection: Section = {
  name: 'night',
  order: 25,
  required: false,
  build({ home }) {
    const night = latestNight(home);
    if (!night || !stepOf(night, handoff.name) || isDelivered(home, night)) return undefined;
    const isNotUndone = (item: string) => !wakeById(home, /^- Fold (\S+)/.exec(item)?.[1] ?? '')?.undoneAt;
    const lines = [
      ...troublesOf(night, 'faults').map((text) => `- FAILED at ${text}`),
      ...artefactList(stepOf(night, handoff.name), 'items').filter(isNotUndone).reverse(),
      ...troublesOf(night, 'warnings').map((text) => `- Found at ${text}`),
    ];
    if (lines.length === 0) return undefined;
    const { texts, names } = fitWithin(
      lines.map((text) => ({ name: oneLine(text.slice(2), 40), text })),
      SECTION_BYTES,
    );
    const preface = `The runtime ran the night of ${night.id} while you slept, and has told the owner. Mend what is yours to mend, if it is worth the time.`;
    return {
      text: `# From the night\n\n${preface}\n\n${texts.join('\n').trimEnd()}`,
      leftOut: { names, why: 'They are in ledger/night.json.' },
    };
  },
};
