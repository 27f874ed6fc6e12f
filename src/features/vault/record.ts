// A vault's letters, notes, transcripts and index. They are laid out as a home's are, so the same code reads them.
import { mkdirSync } from 'node:fs';
import { writeWhole } from '../../base/files/files.ts';
import { dateOf, type StartRow } from '../../kernel/budget/ledger.ts';
import { Home } from '../../kernel/home/home.ts';
import { renderLetter } from '../../kernel/records/letters.ts';
import type { RunFolder } from '../../kernel/records/run-folder.ts';
import { renderTranscript } from '../../kernel/records/transcripts.ts';
import { STOP_REASONS } from '../../kernel/records/wake-facts.ts';
import { type Vault, vaultOf } from './vault.ts';

/**
 * The vault's record, opened as a `Home`. The record has no history: its `.git` is only what search needs to see which
 * files have changed.
 */
export function recordOf(home: Home, vault: Vault): Home {
  const record = new Home(vault.record, home.runtime);
  mkdirSync(record.path('.git/objects'), { recursive: true });
  return record;
}

function addOnce(record: Home, folder: string, id: string, entry: string): void {
  const path = `${folder}/${dateOf(id)}.md`;
  const earlier = record.text(path) ?? '';
  if (!earlier.includes(`\n## Wake ${id}`)) writeWhole(record.path(path), earlier + entry, { durable: true });
}

export function keepWake(home: Home, wake: StartRow, run: RunFolder): void {
  const vault = vaultOf(home, wake);
  if (!vault) return;
  const record = recordOf(home, vault);
  const { id } = wake;
  const { outcome, reason = '' } = run.progress()?.ending ?? { outcome: 'interrupted', reason: STOP_REASONS.orphaned };
  const ending =
    outcome === 'done' ? '' : home.secrets().redactWords(`This wake ended as ${outcome}. ${reason}`).trim();
  const letter = run.requests<string>('letter').at(-1);
  const letters = [
    letter && renderLetter(home.now(), id, 'agent', letter),
    (ending || !letter) && renderLetter(home.now(), id, 'runtime', ending || 'It finished, and left no letter.'),
  ];
  addOnce(record, 'letters', id, letters.filter(Boolean).join(''));
  addOnce(
    record,
    'transcripts',
    id,
    `\n## Wake ${id}\n\n${`${renderTranscript(home, run.events())}\n\n${ending}`.trim()}\n`,
  );
}
