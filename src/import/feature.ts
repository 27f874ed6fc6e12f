import { plural } from '../home/quantity.ts';
import { columns, oneLine } from '../home/text.ts';
import { transact } from '../home/transaction.ts';
import { commitWrites } from '../memory/editing.ts';
import { describeHeadroom, KERNEL_FILE } from '../memory/hot.ts';
import type { Feature } from '../wake/feature.ts';
import { operation, type Reader } from '../wake/operation.ts';
import { FORMAT_NAMES, FORMATS, recognise } from './formats.ts';
import { type Plan, planImport, RECORD_FOLDER } from './plan.ts';
import { Source } from './source.ts';

const LISTED = 40;

function carryOut(reader: Reader, source: Source, format: keyof typeof FORMATS): Promise<Plan> {
  return transact(reader.home, async (tx) => {
    const plan = await planImport(reader, source, format);
    const rows = plan.taken.map(({ from: _from, note: _note, ...row }) => `${JSON.stringify(row)}\n`);
    if (rows.length === 0) return plan;
    tx.append(`${RECORD_FOLDER}/${tx.home.today()}.jsonl`, rows.join(''));
    await commitWrites(tx, plan.writes, 'import', `Import ${plural(rows.length, 'piece')} of ${FORMATS[format].title}`);
    return plan;
  });
}

const importOperation = operation({
  name: 'import',
  summary:
    "Take in another agent's memory, or a folder of Markdown. It is safe to repeat, and the source is only read.",
  parameters: {
    path: {
      help: "An OpenClaw workspace, Claude Code's auto-memory, Letta MemFS, Hermes, or any folder.",
      position: 'word',
    },
    format: { help: 'Recognised from the folder, if left out.', choices: FORMAT_NAMES, optional: true },
    dryRun: { help: 'Say what it would do, and write nothing.', type: 'flag' },
  },
  async owner(owner, { path, format: given, dryRun }) {
    const { home } = owner;
    home.requireValidSettings();
    const source = new Source(home, path);
    const format = given ?? recognise(source);
    const { taken, unchanged } = await (dryRun ? planImport : carryOut)(owner, source, format);
    const secrets = home.secrets();
    const skipped = source.skipped.map((each) => ({ ...each, path: secrets.redact(each.path) }));
    const imported = taken.map(({ from, path: to, note }) => ({ from, path: to, note: note ?? null }));

    const telling = imported.filter(({ path: to, note }, index) => index < LISTED || note || to === KERNEL_FILE);
    const rows = telling.map(({ from, path: to, note }) => [
      `  ${oneLine(from, 70)}`,
      `${to}${note ? ` (${note})` : ''}`,
    ]);
    const counts = `${dryRun ? 'Would take' : 'Took'} ${plural(imported.length, 'piece')}${unchanged > 0 ? `; ${unchanged} taken before and unchanged` : ''}.`;
    const parts = [
      `${source.root} is ${FORMATS[format].title}. ${counts}`,
      columns(rows) +
        (telling.length < imported.length ? `\n  and ${imported.length - telling.length} more; --json has all` : ''),
      skipped.length > 0 &&
        ['Not taken', ...skipped.map((each) => `  ${oneLine(each.path, 200)}: ${each.reason}`)].join('\n'),
      !dryRun &&
        imported.some((each) => each.path === KERNEL_FILE) &&
        `The kernel is now ${describeHeadroom(home)}. Read it: every wake does.`,
      format === 'openclaw' &&
        imported.some(({ from }) => from === 'AGENTS.md') &&
        'AGENTS.md is only a note here. Make its standing orders binding with `selfsame directive add --standing`.',
    ];
    return { data: { format, dryRun, imported, unchanged, skipped }, text: parts.filter(Boolean).join('\n\n') };
  },
});

export const importing: Feature = { operations: [importOperation] };
