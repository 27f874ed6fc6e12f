// The object that the library's `openHome` returns. Each method calls the operation that its command would.

import { isMainThread } from 'node:worker_threads';
import { withSuppliedEngine } from '../../engines/supplied.ts';
import { callAsOwner } from '../../kernel/api/owner-call.ts';
import { Home as InnerHome, type Runtime } from '../../kernel/home/home.ts';
import { suppliedBy } from './engine.ts';
import type { Home, HomeOptions, Status, WakeResult } from './interface.ts';
import { dataOf, memoryOf } from './memory.ts';
import { misuse, requireOnly } from './options.ts';

export function homeAt(runtime: Runtime, folder: string, options: HomeOptions): Home {
  if (typeof folder !== 'string') throw misuse("`openHome` needs the home's folder.");
  requireOnly(['engine', 'onWarning'], options, 'openHome');
  const { engine } = options;
  const home = InnerHome.find(folder, engine === undefined ? runtime : withSuppliedEngine(runtime, suppliedBy(engine)));
  const call = async <Data>(name: string, input: object, signal = new AbortController().signal) =>
    dataOf<Data>(await callAsOwner({ home, signal }, name, input), options);

  // Each result is copied field by field, since programs would come to rely on an internal field that slipped out.
  return {
    ...memoryOf(home, options),
    async wake(given = {}) {
      requireOnly(['signal'], given, 'wake');
      if (given.signal !== undefined && !(given.signal instanceof AbortSignal))
        throw misuse('`signal` must be an AbortSignal.');
      // The runtime reaches a desk's files through `chdir`, which Node's worker threads lack.
      if (!isMainThread) throw misuse('A wake cannot run in a worker thread.', 'Use a child process.');
      const result = await call<WakeResult>('wake', {}, given.signal);
      const { id, outcome, reason, commit, landed, usage, nextWakeAt } = result;
      const held = result.held.map((change) => ({ path: change.path, reason: change.reason }));
      return { id, outcome, reason, commit, landed, held, usage: { usd: usage.usd, tokens: usage.tokens }, nextWakeAt };
    },
    async send(text, given = {}) {
      requireOnly(['from'], given, 'send');
      return { id: (await call<{ id: string }>('send', { ...given, text })).id };
    },
    async addDirective(text, given = {}) {
      requireOnly(['priority', 'standing', 'check'], given, 'addDirective');
      return { id: (await call<{ id: string }>('directive add', { ...given, text })).id };
    },
    async status() {
      const { role, paused, nextWakeAt, waiting, problems } = await call<Status>('status', {});
      return { role, paused, nextWakeAt, waiting, problems };
    },
  };
}
