import { describe, expect, test } from 'vitest';
import { MAIL_PATHS } from '../../../src/features/mail/paths.ts';
import { MEMORY_PATHS } from '../../../src/features/memory/paths.ts';
import { TASK_PATHS } from '../../../src/features/tasks/paths.ts';
import { systemRuntime } from '../../../src/features.ts';
import { Home } from '../../../src/kernel/home/home.ts';
import { PathMap, pathMapOf } from '../../../src/kernel/home/path-map.ts';
import { KERNEL_PATHS } from '../../../src/kernel/home/paths.ts';
import { Transaction } from '../../../src/kernel/home/transaction.ts';

const paths = pathMapOf(systemRuntime);
const words = (text) => text.trim().split(/\s+/);

const ZONES = {
  owner: `selfsame.yaml selfsame.yaml/x floors.yaml probes.yaml directives directives/OD-001.md routines routines/a.md
    routines/a/b.sh routines/CLAUDE.md`,
  engine: `.github .github/workflows/a.yml .gitlab-ci.yml .forgejo/a .gitea/a CLAUDE.md CLAUDE.local.md a/AGENTS.md
    AGENTS.override.md GEMINI.md opencode.json opencode.jsonc .claude/settings.json a/.codex/b .gemini .opencode/a
    .agents/a .cursor/a .cursorrules .mcp.json .gitignore a/.gitattributes .gitmodules .envrc .vscode/a .obsidian/a
    journal/CLAUDE.md memory/a/CLAUDE.md banked/CLAUDE.md working.md/.envrc`,
  self: 'MEMORY.md MEMORY.md/a principles.md principles.md/CLAUDE.md',
  approval: 'covenant.md covenant.md/a',
  record: `letters letters/folds/a.md inbox inbox/routines/a/b.md outbox outbox/reminders/R-1.md tasks tasks/CLAUDE.md
    bets bets/watchlist/a.md bets/watched.md dreams dreams/a.md proposals proposals/decided/a.md held held/H-1/1.held
    ledger ledger/2026-01-01.jsonl ledger/night.json ledger/anything transcripts transcripts/a.md generations
    generations/001/a.md banked/2026-01-01.md memory/people.md memory/people.part-2.md memory/CLAUDE.md bin/INDEX.md
    psyche/age.md`,
  journal: 'journal journal/log.md journal/a/b.txt',
  wake: `working.md a.md creations/a.md memory memory/people/ada.md memory/a.txt memory/a.md/b banked banked/a.md bin
    bin/tool bin/INDEX.md/a psyche psyche/dreams.md psyche/age.md/a tasks.md ledgers/a a/ledger/b a/selfsame.yaml
    selfsame.yaml.bak a/.github/b a/MEMORY.md covenant.md.old journals/a.md life/templates/a.md`,
};

test.each(Object.entries(ZONES))('the zone %s has these paths, however they are spelled', (zone, listed) => {
  for (const path of words(listed)) {
    const wide = path.replace(/[a-z]/g, (letter) => String.fromCharCode(letter.charCodeAt(0) + 0xfee0));
    for (const spelling of [path, path.toUpperCase(), wide, `\u200b${path}`])
      expect(paths.zoneOf(spelling), spelling).toBe(zone);
  }
});

test.each([
  [
    'isProposable',
    'MEMORY.md principles.md covenant.md routines/a.md',
    'routines/a/b.md routines/a.sh floors.yaml a.md',
  ],
  [
    'refusesLinks',
    'journal/a memory Memory/a/b.md working.md MEMORY.md principles.md covenant.md',
    'creations/a bin/a',
  ],
  [
    'isLasting',
    `ledger/2026-01-01.jsonl ledger/schedule.json ledger/keeper.json ledger/bifrost.json ledger/directives.json
     ledger/routines.json ledger/actions/a.json`,
    'ledger/night.json ledger/receipts/2026-01-01.jsonl tasks/a.md',
  ],
  [
    'isBudsOwn',
    `selfsame.yaml working.md letters/a transcripts/a inbox/a outbox/reminders/a held/a proposals/a banked/a
     ledger/2026-01-01.jsonl ledger/outgoing/a/b`,
    'ledger/keeper.json ledger/bifrost.json ledger/notes/a MEMORY.md tasks/a.md journal/a.md dreams/a.md',
  ],
  [
    'isOrdered',
    `ledger/2026-01-01.jsonl ledger/nights/a ledger/actions/a ledger/notes/a ledger/sent/a ledger/suggestions/a letters/a
     letters/routines/a/b dreams/a banked/a inbox/a inbox/routines/a/b outbox/a held/a proposals/a proposals/decided/a`,
    'ledger/night.json ledger/receipts/a inbox/done/a outbox/reminders/a held/H-1/a transcripts/a',
  ],
  ['isWorkFolder', 'creations journal bin psyche memory memory/people', 'memory/a/b creations/a data'],
])('%s', (question, yes, no) => {
  expect([...words(yes), ...words(no)].filter((path) => paths[question](path))).toEqual(words(yes));
});

test('a feature can neither take the place of another nor open a guarded one', () => {
  const withPlace = (place) => () =>
    new PathMap([...systemRuntime.features, { name: 'new', paths: { places: [place] } }]);
  expect(withPlace({ path: 'tasks', zone: 'record' })).toThrow('Both "new" and "tasks" declare who may change tasks.');
  expect(withPlace({ path: 'ledger/open', zone: 'wake' })).toThrow('Both "kernel" and "new"');
  expect(withPlace({ path: 'ledger/new.json', zone: 'record' })).not.toThrow();
});

describe('a record', () => {
  const begin = () => new Transaction(new Home('/nonexistent', systemRuntime), {});

  test.each(['write', 'append', 'put', 'remove'])('is refused to a plain %s', (method) => {
    expect(() => begin()[method]('tasks/open.md', 'text')).toThrow('tasks/open.md is a record of "tasks"');
  });

  test("stays its feature's if its name has a character that folds to a slash", () => {
    expect(() => begin().as(MEMORY_PATHS).write('memory/in／out.md', '')).not.toThrow();
  });

  test('is written through the declaration that covers it, and no other', () => {
    const tx = begin();
    tx.as(TASK_PATHS).write('tasks/open.md', 'one');
    tx.as(TASK_PATHS).append('tasks/open.md', 'two');
    expect(tx.text('tasks/open.md')).toBe('one\ntwo');
    expect(() => tx.as(TASK_PATHS).write('inbox/a.md', '')).toThrow('not among the records that "tasks" declares');
    expect(() => tx.as(TASK_PATHS).write('creations/a.md', '')).toThrow('not among the records');
    expect(() => tx.as(MAIL_PATHS).remove('outbox/reminders/R-1.md')).toThrow('not among the records');
    expect(() => tx.as(KERNEL_PATHS).write('ledger/night.json', '')).toThrow('not among the records');
    expect(() => tx.as({ ...TASK_PATHS })).toThrow('No feature of this runtime declares');
    expect(tx.changedPaths()).toEqual(['tasks/open.md']);
  });
});
