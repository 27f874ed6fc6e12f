import { Refusal } from '../../base/text/refusal.ts';
import { takeFeatureFaults } from '../home/feature-faults.ts';
import type { Home } from '../home/home.ts';
import { finishInterruptedCommit } from '../home/transaction.ts';
import type { Decision } from './decision.ts';
import { allOperations } from './feature.ts';
import { checkInput, type OwnerContext, type Reply } from './operation.ts';
import type { JobContext } from './schedule.ts';

export type Caller = Pick<JobContext, 'home' | 'signal'>;

/** Adds the features' failures that nothing has reported yet, so that the owner who ran the command hears of them. */
export function withFeatureFaults(home: Home, reply: Reply): Reply {
  const faults = takeFeatureFaults(home);
  return faults.length > 0 ? { ...reply, warnings: [...(reply.warnings ?? []), ...faults] } : reply;
}

/** Runs an operation for a surface that has made sure of the owner, and has no terminal. The text is free of secrets. */
export async function callAsOwner({ home, signal }: Caller, name: string, given: object = {}): Promise<Reply> {
  const operation = allOperations(home).find((each) => each.name === name);
  const run = operation?.read ?? operation?.owner;
  if (!operation || !run) throw new Refusal(`There is no operation \`${name}\` for the owner.`, undefined, 'usage');
  home.requireKnownFormat();
  const owner: OwnerContext = {
    home,
    runtime: home.runtime,
    folder: home.root,
    interactive: false,
    hasTerminal: false,
    interruption: () => signal,
    readSecret: () => Promise.reject(new Refusal('A secret can be given only at a command line.')),
    say() {},
    announce() {},
  };
  if (operation.read) await finishInterruptedCommit(home);
  const reply = await run(owner, checkInput(operation, given));
  const { data, warnings, failed } = withFeatureFaults(home, reply);
  return {
    data,
    ...(warnings && { warnings }),
    ...(failed && { failed }),
    get text() {
      return home.secrets().redact(reply.text);
    },
  };
}

export async function detailOf(caller: Caller, { detail }: Decision): Promise<string> {
  if (typeof detail === 'string') return caller.home.secrets().redact(detail);
  return (await callAsOwner(caller, detail.operation, detail.input)).text;
}
