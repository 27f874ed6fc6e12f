import { Refusal } from '../../base/text/refusal.ts';
import { iso } from '../../base/time/time.ts';
import { kindNamed } from '../../kernel/api/declared-kinds.ts';
import { allRules } from '../../kernel/api/feature.ts';
import { rebuildIndexes } from '../../kernel/api/run-hooks.ts';
import { appendRow, findWake } from '../../kernel/budget/ledger.ts';
import { reopenProposals } from '../../kernel/gate/held.ts';
import { inLandingOrder, reconcile } from '../../kernel/gate/reconcile.ts';
import type { Home } from '../../kernel/home/home.ts';
import { transact } from '../../kernel/home/transaction.ts';
import { landingCommit } from '../../kernel/records/history.ts';
import { EXTERNAL_EFFECTS, UNDO_STEPS } from './undo-steps.ts';

/** What `undo` did, and the reply of `selfsame undo --json`. */
export interface Undone {
  id: string;
  commit: string | undefined;
  reverted: string[];
  /** Paths that stay as they are, and why. */
  kept: { path: string; reason: string }[];
  notes: string[];
}

const NOT_UNDONE =
  'Its record, letter and messages stay. Pushes, deploys and anything else that it did outside the home stand.';

/** Reverts a wake's files in a new commit: all of them or none. Its record, its cost and the journal stay. */
export function undo(home: Home, name: string): Promise<Undone> {
  const rules = allRules(home);
  return transact(home, async (tx) => {
    const record = findWake(tx, name);
    const { start, end, undoneAt } = record;
    const { id } = start;
    if (!end) throw new Refusal(`Wake ${id} has not landed yet.`);
    if (undoneAt) throw new Refusal(`Wake ${id} was undone already, ${home.when(undoneAt)}.`);
    const { undoes, archive } = kindNamed(home, start.kind, start.subject);
    const archived = archive?.(home, start.subject ?? '');
    if (archived) throw new Refusal(`The work of wake ${id} is in ${archived}/, which is never changed.`);
    const landing = await (undoes ?? landingCommit)(home, id);
    if (!landing && undoes) throw new Refusal(`Nothing of wake ${id} has landed.`, '`selfsame held` shows what waits.');
    if (!landing) throw new Refusal(`The commit of wake ${id} is not in this history.`);

    const differences = await home.repository.differences(landing);
    const work = differences.filter(({ path }) => ['wake', 'self'].includes(home.paths.zoneOf(path)));
    const reversed = await home.repository.withBlobs(
      work.map(({ path, before, after }) => ({ path, before: after, after: before })),
    );
    const kept = differences
      .filter(({ path }) => home.paths.zoneOf(path) === 'journal')
      .map(({ path }) => ({ path, reason: 'it is append-only' }));
    const reverted: string[] = [];
    for (const change of inLandingOrder(reversed)) {
      const reason = await reconcile(tx, { ...change, isUndo: true }, rules);
      if (!reason) reverted.push(change.path);
      // Every wake rewrites working.md, so a later version of it does not stop the undo.
      else if (change.path === 'working.md') kept.push({ path: change.path, reason: 'it has been rewritten since' });
      else {
        const hint = 'Nothing was changed. Undo the later wakes first, or edit the file by hand.';
        throw new Refusal(`${change.path} cannot be reverted: ${reason}.`, hint);
      }
    }
    const externalEffects = [...EXTERNAL_EFFECTS.collect(home, (effectsOf) => effectsOf(home, record)), NOT_UNDONE];
    const reopened = await reopenProposals(tx, differences);
    await rebuildIndexes(tx);
    appendRow(tx, { event: 'undo', id, at: iso(home.now()) });
    // An undo is all or nothing, so a step that throws refuses it.
    const takenBack = UNDO_STEPS.values(home).flatMap((takeBack) => takeBack(tx, id));
    if (reverted.length + takenBack.length === 0 && !undoes)
      throw new Refusal(`Wake ${id} left no work to undo in the home.`, externalEffects.join('\n'));
    const notes = [...takenBack, ...reopened, ...externalEffects];
    return { id, commit: await tx.commit(`Undo wake ${id}`), reverted, kept, notes };
  });
}
