// The `action run` operation, by which a wake or the owner requests an action. The request runs at once, or is queued
// for the owner's approval.

import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { removeAll } from '../../base/files/files.ts';
import { KB, SECOND } from '../../base/text/quantity.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { iso } from '../../base/time/time.ts';
import { type Reply, storing, type ToolContext } from '../../kernel/api/operation.ts';
import { cleanLine } from '../../kernel/home/clean-words.ts';
import type { Home } from '../../kernel/home/home.ts';
import { transact } from '../../kernel/home/transaction.ts';
import { copyActionFiles, copyPath } from './action-copy.ts';
import {
  close,
  describeCall,
  describeFate,
  describeOutcome,
  newRequestId,
  openRequests,
  type Request,
  requestsOf,
  saveOpen,
  tellAgent,
  waitingRequests,
} from './action-requests.ts';
import { checkArguments, checkRate, findAction, readyCommand } from './action-rules.ts';
import { runRequest } from './action-run.ts';
import { termsOf } from './action-terms.ts';

/** Some engines give up on a tool after a minute, so a slower action reports to the inbox. */
const PATIENCE = 45 * SECOND;

/**
 * What a wake stores about a request for its landing. The result is owed from the action's start until the caller or
 * the inbox has it.
 */
interface StoredRequest {
  id: string;
  isResultOwed: boolean;
}

interface RequestInput {
  name: string;
  args: string[];
  why: string | undefined;
}

/**
 * Checks a new request, copies its files and passes it to `use`. The copy is deleted afterwards unless `use` has left
 * the request open.
 */
async function withRequest<T>(
  home: Home,
  { name, args, why, by, self }: RequestInput & { by: string; self: string },
  use: (request: Request) => Promise<T>,
): Promise<T> {
  const action = findAction(home, name);
  checkArguments(home, name, action, args);
  readyCommand(home, name, action);
  const reason = why?.trim() ? cleanLine(home, 'The reason', why, KB) : null;
  const id = newRequestId(home);
  try {
    const copy = await copyActionFiles(home, action, id, self);
    return await use({ id, action: name, args, why: reason, by, at: iso(home.now()), copy, state: 'running' });
  } finally {
    if (!openRequests(home).some((open) => open.id === id)) removeAll(copyPath(home, id));
  }
}

/** Asking again for the same thing changes nothing, and asking with newer files or settings replaces the earlier request. */
async function queue(asker: ToolContext<StoredRequest>, request: Request): Promise<Reply> {
  const { home } = asker;
  const call = describeCall(request);
  const [waiting, replaced] = await transact(home, async (tx) => {
    const earlier = waitingRequests(tx).find((each) => describeCall(each) === call);
    const hasSameFiles = earlier?.copy?.digest === request.copy?.digest;
    if (earlier && hasSameFiles && isDeepStrictEqual(earlier.terms, request.terms)) return [earlier];
    checkRate(home, request.action, findAction(home, request.action));
    const fresh: Request = { ...request, state: 'waiting' };
    if (earlier)
      close(tx, earlier, {
        state: 'replaced',
        how: `by ${fresh.id}, which has newer ${hasSameFiles ? 'settings' : 'files'}`,
      });
    saveOpen(tx, fresh);
    await tx.commit(`Ask for ${fresh.id}, ${oneLine(call, 50)}`, 'agent');
    asker.store({ id: fresh.id, isResultOwed: false });
    return [fresh, earlier];
  });
  if (replaced) removeAll(copyPath(home, replaced.id));
  const lines = [
    `${waiting.id} ${waiting.id === request.id ? 'waits' : 'is already waiting'} for the owner's approval, and has not run.`,
    waiting.copy && 'It will run on the files as they are now.',
    replaced && `It replaces ${replaced.id}.`,
    'The result will come to your inbox and wake you.',
  ];
  return { data: waiting, text: lines.filter(Boolean).join(' ') };
}

export function replyWith(ended: Request, text = describeOutcome(ended)): Reply {
  return { data: ended, text, failed: ended.state !== 'done' };
}

async function runNow(asker: ToolContext<StoredRequest>, request: Request, deadline: number): Promise<Reply> {
  const { home, meter, signal, store } = asker;
  const { id } = request;
  const started = Promise.withResolvers<void>();
  const running = runRequest(home, request, {
    signal,
    meter,
    onStart() {
      store({ id, isResultOwed: true });
      meter.emit({ type: 'did', tool: 'action', detail: `${describeCall(request)} (${id})`, acts: true, id });
      // The start is on record, so the wake's next call may go ahead and will be checked against it.
      asker.stepAside();
      started.resolve();
    },
  }).then((ended) => {
    if (ended.state !== 'interrupted') meter.emit({ type: 'ended', id, failed: ended.state !== 'done' });
    return ended;
  });
  // The wait begins at the action's start, since before that there is no record to point the wake to.
  const timeout = started.promise.then(() =>
    sleep(Math.max(0, deadline - performance.now()), undefined, { ref: false }),
  );
  const settle = () => store({ id, isResultOwed: false });
  const ended = await Promise.race([running, timeout]);
  if (ended) return { ...replyWith(ended), onDelivered: settle };
  const telling = running.then((late) =>
    transact(home, (tx) => {
      tellAgent(tx, late);
      return tx.commit(`Tell the agent of ${id}`, 'selfsame');
    }),
  );
  asker.background(telling.then(settle, (error) => meter.emit({ type: 'trouble', text: `${id}: ${explain(error)}` })));
  const text = `${id} is still running; do not ask again. \`action show ${id}\` has its state, and the result will come to your inbox.`;
  return { data: request, text };
}

export const run = storing<StoredRequest>()({
  name: 'action run',
  summary: "Ask the runtime to run one of the owner's actions. It runs at once, or after approval if it needs that.",
  isOn: (home) => home.settings.actions.size > 0,
  parameters: {
    name: { help: 'As `action list` gives it.', position: 'word' },
    args: { help: 'Its arguments, if it takes any. No shell reads them.', position: 'words' },
    why: { help: 'A line for the owner and the record.', optional: true },
  },
  owner({ home, interruption, say }, input) {
    home.requireKeeper();
    home.requireValidSettings();
    return withRequest(home, { ...input, by: 'owner', self: home.root }, async (request) => {
      const ended = await runRequest(home, request, { signal: interruption(), say });
      return replyWith(ended, `${ended.id}: ${describeFate(ended)}.`);
    });
  },
  wake(asker, input) {
    const { home, wake, desk, meter } = asker;
    if (meter.stoppedBy || meter.usdLeft < -1e-9) throw new Refusal('This wake is at its limit, and starts no action.');
    const deadline = performance.now() + PATIENCE;
    // The owner may have removed the action, or asked to approve it, since this wake began.
    home.requireValidSettings();
    const action = findAction(home, input.name);
    if (!action.approve) checkRate(home, input.name, action);
    return withRequest(home, { ...input, by: wake.id, self: desk.root }, (request) => {
      // Checked this late, since the owner may have written while the files were being copied.
      if (asker.steering.isBehind)
        throw new Refusal(
          'The action was not started, because the owner has written since you chose it.',
          'Read that first, and ask again if it is still right.',
        );
      return action.approve ? queue(asker, { ...request, terms: termsOf(action) }) : runNow(asker, request, deadline);
    });
  },
  land({ tx, wake, report }, entries) {
    const owed = new Map(entries.map(({ id, isResultOwed }) => [id, isResultOwed]));
    for (const request of requestsOf(tx, wake.id)) {
      // The tool call had gone by the time that the action ended. A request that has no end yet is closed, and the
      // agent told, after the landing.
      if (owed.get(request.id) && request.endedAt) tellAgent(tx, request);
      const text = `Action ${oneLine(describeCall(request), 80)} (${request.id}): ${describeFate(request)}.`;
      report(text, { progress: request.state === 'done' });
    }
  },
});
