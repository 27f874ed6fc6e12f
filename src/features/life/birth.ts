import { removeAll } from '../../base/files/files.ts';
import { iso } from '../../base/time/time.ts';
import type { Home } from '../../kernel/home/home.ts';
import { type Transaction, transact } from '../../kernel/home/transaction.ts';
import { deskAt, WRITER } from '../../kernel/records/slots.ts';
import type { Settings } from '../../kernel/settings/table.ts';
import { loadPrompt } from './prompts.ts';
import { namesIn, psycheNames, writeBlankPsyche } from './psyche.ts';
import { currentLife, isLifeOn, LIFE_FILE, type Life, lostRecord, readLife, unborn, writeLife } from './record.ts';
import { drawSpan, hasDrawnAny, hashOf, requireSpan } from './span.ts';

export async function prepareFirstLife(tx: Transaction, settings: Settings): Promise<void> {
  const life = unborn(currentLife(tx).generation, (await tx.home.repository.head()) ?? null);
  writeLife(tx, writeBlankPsyche(tx, life, namesIn(settings['life.psyche'])));
}

/** Refuses if a life's record, its span or one of its prompts is missing or damaged. */
export function requireLiveable(home: Home): void {
  if (!isLifeOn(home) || !home.actsAsKeeper) return;
  const life = readLife(home);
  // The record is committed before any span is drawn.
  if (!life && (home.text(LIFE_FILE) !== undefined || hasDrawnAny(home))) throw lostRecord();
  if (life) requireSpan(home, life);
  for (const name of ['day', 'dream'] as const) loadPrompt(home, name);
}

/**
 * Removes the desk and the programs' caches and settings, through which one subject could leave something to the next.
 */
function clearLeftovers(home: Home): void {
  const desk = deskAt(home, WRITER);
  desk.tree.forget();
  for (const path of [desk.root, home.state('cache'), home.state('config')]) removeAll(path);
}

/** Draws the span and commits its hash. The caller holds the writer's lock. */
export function beBorn(home: Home): Promise<Life> {
  return transact(home, async (tx) => {
    const { settings } = home;
    if (!readLife(tx)) {
      await prepareFirstLife(tx, settings);
      await tx.commit('Prepare for a life', 'selfsame');
    }
    const waiting = currentLife(tx);
    const psyche = psycheNames(home);
    if (waiting.birth) return waiting;
    if (waiting.generation > 1) clearLeftovers(home);
    const min = settings['life.min'];
    const max = settings['life.max'];
    const hash = hashOf(drawSpan(home, waiting.generation, min, max));
    const life = { ...writeBlankPsyche(tx, waiting, psyche), birth: { at: iso(home.now()), min, max, hash, psyche } };
    writeLife(tx, life);
    await tx.commit(`Generation ${life.generation} is born\n\nSpan-SHA256: ${hash}`, 'selfsame');
    return life;
  });
}
