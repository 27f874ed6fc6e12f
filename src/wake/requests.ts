import type { StartRow } from '../budget/ledger.ts';
import type { Desk } from '../gate/desk.ts';
import { explain, Refusal } from '../home/refusal.ts';
import { oneLine } from '../home/text.ts';
import type { Handler } from './connection.ts';
import { restraintOn } from './feature.ts';
import { isOffered, kindNamed, operationsOf } from './kinds.ts';
import type { Meter } from './meter.ts';
import { checkInput, isWakeTool, type Reader, type Reply } from './operation.ts';
import type { RunFolder } from './run-folder.ts';

const REQUESTS_PER_WAKE = 500;
export const EXPOSURES = 'exposures';

interface Session extends Reader {
  wake: StartRow;
  desk: Desk;
  run: RunFolder;
  meter: Meter;
  signal?: AbortSignal;
}

/** Answers a wake's requests, one at a time, with a wake's authority and no more. `close` waits for the last. */
export function requestHandler(session: Session): { handle: Handler; close(): Promise<unknown> } {
  const { home, features, wake, desk, run, meter } = session;
  const signal = AbortSignal.any([meter.halted, ...(session.signal ? [session.signal] : [])]);
  const pending: Promise<unknown>[] = [];
  const background = (work: Promise<unknown>) => void pending.push(work.catch(() => {}));
  let count = 0;
  let isOpen = true;
  let queue: Promise<unknown> = Promise.resolve();

  const answer = async (name: string, given: unknown): Promise<Reply> => {
    if (!isOpen) throw new Refusal('This wake is over.');
    // A wake that has used up its requests can still end well.
    if (++count > REQUESTS_PER_WAKE + (name === 'letter' || name === 'next' ? 20 : 0)) {
      throw new Refusal(`A wake may make ${REQUESTS_PER_WAKE} requests.`, 'Write your letter and end the wake.');
    }
    const kind = kindNamed(features, wake.kind, wake.subject);
    const operation = operationsOf(kind, features).find((candidate) => candidate.name === name);
    if (!operation) throw new Refusal(`There is no operation \`${oneLine(name, 40)}\`.`, undefined, 'usage');
    const input = checkInput(operation, given);
    const isWithheld = isWakeTool(operation) && !isOffered(kind, operation);
    if (operation.read && !isWithheld) {
      const { exposure, ...reply } = await operation.read({ home, features, wake, desk }, input);
      if (exposure) run.store({ operation: EXPOSURES, request: exposure });
      return reply;
    }
    const step = (detail: string) => meter.emit({ type: 'did', tool: `selfsame ${name}`, detail });
    try {
      if (isWithheld && operation.depth && wake.depth !== operation.depth)
        throw new Refusal(`Only the owner, or a wake that has loaded the whole self, can run \`${name}\`.`);
      if (isWithheld) throw new Refusal(`A ${wake.kind} wake cannot use \`${name}\`.`);
      if (!operation.wake)
        throw new Refusal(`Only the owner can run \`${name}\`.`, 'Use `ask` if you think it is needed.');
      const restraint = restraintOn(home, features, wake);
      if (restraint && !restraint.tools.includes(name))
        throw new Refusal(`Not now: ${restraint.reason}.`, restraint.remedy);
      const store = (request: unknown) => run.store({ operation: name, request });
      const asker = { home, features, wake, desk, run, earlier: run.requests(name), store, meter, signal, background };
      const reply = await operation.wake(asker, input);
      step(reply.text.split('\n')[0] ?? '');
      return reply;
    } catch (error) {
      step(`refused: ${explain(error)}`);
      throw error;
    }
  };

  return {
    handle(name, input) {
      const reply = queue.then(() => answer(name, input));
      queue = reply.catch(() => {});
      return reply;
    },
    close() {
      isOpen = false;
      return queue.then(() => Promise.all(pending));
    },
  };
}
