import { readJson, writeWhole } from '../../base/files/files.ts';
import { MINUTE } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { clip, fence } from '../../base/text/text.ts';
import { type Caller, callAsOwner } from '../../kernel/api/owner-call.ts';
import { lastLetters } from '../../kernel/records/letters.ts';

const REUSED_FOR = 30 * MINUTE;
const PART_CHARACTERS = 6000;
const WAKES = { shown: 12, searched: 200 };

/** The working agent's state as text for a chat wake's briefing, with the time at which it was taken. */
interface Snapshot {
  at: number;
  text: string;
}

/** Drops chat wakes from the log, where a dozen replies would push out all the work that the owner asks about. */
function withoutChats(log: string): string {
  const rows = log.split('\n').filter((row) => !/^\S+ +chat /.test(row));
  return rows.slice(0, 1 + WAKES.shown).join('\n');
}

async function takeSnapshot(caller: Caller): Promise<Snapshot> {
  const { home } = caller;
  const at = home.now();
  const output = (name: string, input?: object) => callAsOwner(caller, name, input).then(({ text }) => text, explain);
  const letters = lastLetters(home, 'letters').map(({ wake, text }) => `Wake ${wake}:\n${text}`);
  const parts = {
    Status: await output('status'),
    Spend: await output('spending'),
    'The last wakes': withoutChats(await output('log', { limit: WAKES.searched })),
    'Its working state': home.text('working.md') ?? '',
    'Its last letters, newest first': letters.join('\n\n'),
  };
  const shown = Object.entries(parts)
    .filter(([, text]) => text.trim())
    .map(([title, text]) => `## ${title}\n\n${fence(clip(text, PART_CHARACTERS))}`);
  const preface = `# Snapshot of the working agent\n\nTaken at ${home.when(at).slice(0, 16)}. A part that ends in … was cut.`;
  return { at, text: home.secrets().redact([preface, ...shown].join('\n\n')) };
}

/** Reuses a recent snapshot, so that the briefing begins the same and the model's prompt cache covers most of it. */
export async function snapshotFor(caller: Caller, mustBeFresh: boolean): Promise<string> {
  const path = caller.home.state('chat', 'snapshot.json');
  const kept = readJson<Snapshot>(path);
  const age = kept ? caller.home.now() - kept.at : -1;
  if (kept && !mustBeFresh && age >= 0 && age < REUSED_FOR) return kept.text;
  const fresh = await takeSnapshot(caller);
  writeWhole(path, JSON.stringify(fresh), { mode: 0o600 });
  return fresh.text;
}
