import { Refusal } from '../../base/text/refusal.ts';
import { operation, storing } from '../../kernel/api/operation.ts';
import { findDirective, isOpen, numberOf } from '../../kernel/directives/directives.ts';
import { transact } from '../../kernel/home/transaction.ts';
import { listMail } from '../mail/mail.ts';
import { asOwnerMessage } from '../mail/owner-messages.ts';
import { keepBoth, openClashes, recordClash } from './clashes.ts';
import { fileFromWake, requirePassage } from './rule-filing.ts';
import { talkMessagesSoFar } from './talk-words.ts';

export const RULE_TOOL = {
  name: 'rule',
  summary: 'File what the owner has just said as a standing directive, if it is meant to last. They are told.',
  parameters: { words: { help: "One or more whole sentences, copied from the owner's message.", position: 'prose' } },
} as const;

/** The `rule` tool of a talk. A chat wake has its own version. */
const rule = operation({
  ...RULE_TOOL,
  kinds: ['talk', 'chat'],
  async wake(context, { words }) {
    const { home, wake, run } = context;
    const sent = listMail(home, 'inbox').flatMap((mail) => asOwnerMessage(mail, 'inbox') ?? []);
    const typed = await talkMessagesSoFar(home, wake, run, words);
    if (typed.length === 0 && sent.length === 0)
      throw new Refusal('The runtime has no record of what was typed in this talk.', 'Use `directive suggest`.');
    return fileFromWake(context, [requirePassage([...sent, ...typed], words, 'what the owner has typed')]);
  },
});

const CLASHES_PER_WAKE = 5;

const clash = storing<true>()({
  name: 'directive clash',
  summary: 'Two directives contradict each other: offer the owner the older one to retire.',
  parameters: {
    older: { help: 'Such as OD-002.', position: 'word' },
    newer: { help: 'The one that overrules it.', position: 'word' },
  },
  wake: ({ home, earlier, store }, input) =>
    transact(home, async (tx) => {
      const both = [findDirective(tx, input.older), findDirective(tx, input.newer)];
      const ended = both.find((each) => !isOpen(each));
      if (ended) throw new Refusal(`${ended.id} is ${ended.status} already.`);
      const [older = '', newer = ''] = both.map(({ id }) => id).sort((one, other) => numberOf(one) - numberOf(other));
      if (older === newer) throw new Refusal('Give two different directives.', undefined, 'usage');
      if (earlier.length >= CLASHES_PER_WAKE) throw new Refusal(`A wake may report ${CLASHES_PER_WAKE} clashes.`);
      const data = { older, newer };
      if (!recordClash(tx, older, newer)) return { data, text: 'The owner has been asked about those two already.' };
      await tx.commit(`Ask whether ${newer} replaces ${older}`, 'agent');
      store(true);
      return { data, text: `The owner is asked whether to retire ${older}. Until then, ${newer} is their later word.` };
    }),
});

const keep = operation({
  name: 'directive keep',
  summary: 'Keep an older directive that a newer one seemed to replace.',
  isOrder: true,
  parameters: { id: { help: 'The older one, such as OD-002.', position: 'word' } },
  owner: ({ home }, input) =>
    transact(home, async (tx) => {
      const { id } = findDirective(tx, input.id);
      const clashes = openClashes(tx).filter(({ older }) => older.id === id);
      if (clashes.length === 0) throw new Refusal(`No newer directive is reported to replace ${id}.`);
      for (const each of clashes) keepBoth(tx, each);
      await tx.commit(`Keep ${id}`);
      const beside = clashes.map(({ newer }) => newer.id);
      return { data: { id, beside }, text: `${id} stays, beside ${beside.join(' and ')}.` };
    }),
});

export const ruleOperations = [rule, clash, keep];
