import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { StartRow } from '../budget/ledger.ts';
import type { Home } from '../home/home.ts';
import { type Transaction, transact } from '../home/transaction.ts';
import { type Input, type Operation, type Parameters, type Reply, type Surfaces, storing } from './operation.ts';

/** Who calls the operation. */
export interface Actor {
  /** A wake's id, or `owner`. */
  id: string;
  isOwner: boolean;
  wake?: StartRow;
}

/** The reply of an immediate operation, with what the runtime records of it. */
export interface Done extends Reply {
  /** For the commit and the wake's record. */
  summary: string;
  /** The change counts as work, which spares the agent the idle back-off. */
  isProgress?: boolean;
}

interface Definition<Ps extends Parameters> extends Surfaces<Ps> {
  name: string;
  summary: string;
  parameters: Ps;
  kinds?: string[];
  mostPerWake?: number;
  change(tx: Transaction, input: Input<Ps>, actor: Actor): Promise<Done> | Done;
}

/**
 * Defines an operation that is committed as soon as a wake calls it, just as when the owner does. Most of a wake's
 * requests take effect only when it lands, which is too late for a record that others change meanwhile.
 */
export function immediateOperation<const Ps extends Parameters>({
  change,
  mostPerWake,
  ...rest
}: Definition<Ps>): Operation {
  const perform = (home: Home, input: Input<Ps>, wake?: StartRow) =>
    transact(home, async (tx) => {
      const done = await change(tx, input, { id: wake?.id ?? 'owner', isOwner: !wake, wake });
      await tx.commit(oneLine(done.summary), wake ? 'agent' : 'owner');
      return done;
    });
  /** The parameter with the title or text, which a reply need not repeat. */
  const prose = Object.keys(rest.parameters).find((name) => rest.parameters[name]?.position === 'prose') ?? '';
  return storing<Pick<Done, 'summary' | 'isProgress'> & { shown: string }>()<Ps>({
    ...rest,
    owner: ({ home }, input) => perform(home, input),
    async wake({ home, wake, earlier, store }, input) {
      if (mostPerWake && earlier.length >= mostPerWake)
        throw new Refusal(`A wake may use \`${rest.name}\` ${mostPerWake} times.`);
      const { summary, isProgress, ...reply } = await perform(home, input, wake);
      const words = oneLine(home.secrets().redact(String(input[prose] ?? '')), 200);
      const [said = ''] = reply.text.split('\n');
      store({ summary, isProgress, shown: said.includes(words) ? said : `${said} ("${words}")` });
      return reply;
    },
    describe: ({ shown }) => `${shown} That is saved already.`,
    land({ report }, all) {
      const summaries = all.map(({ summary }) => summary);
      const text =
        summaries.length > 3 ? `${summaries[0]}, and ${summaries.length - 1} more like that` : summaries.join('. ');
      report(`${text}.`, { progress: all.some(({ isProgress }) => isProgress) });
    },
  });
}
