// What the sweep's owner does, and what each command must leave in the home.
import type { Evidence } from './evidence.ts';

/**
 * Each trace counts one part of a command's effect. All must be 1 once it is acknowledged. Otherwise they may all be 0
 * instead, since a command is whole or absent.
 */
export type Traces = (home: Evidence, reply) => (number | boolean)[];

interface Act {
  weight: number;
  /** The stock that it takes its subject from. Each subject is used once, so that no refusal is ever in order. */
  needs?: 'directive' | 'message' | 'question' | 'held' | 'wake';
  /** The stock that its reply's id joins. */
  gives?: 'directive' | 'message';
  /** `word` occurs in no other command. */
  args(word: string, subject: string): string[];
  traces?(word: string, subject: string): Traces;
}

const digitsOf = (word) => `1${word.replace(/\D/g, '')}`;

export const ACTS: Record<string, Act> = {
  wake: {
    weight: 26,
    args: () => ['wake'],
    traces: () => (home, reply) => (reply ? [home.rows('end', reply.id).filter(isDone).length] : []),
  },
  night: {
    weight: 15,
    args: () => ['night'],
    traces: () => (home, reply) =>
      reply ? [home.json('ledger/nights/').filter(({ id }) => id === reply.id).length] : [],
  },
  run: { weight: 2, args: () => ['run'] },
  watchdog: { weight: 3, args: () => ['watchdog'] },
  backup: {
    weight: 2,
    args: () => ['backup'],
    traces: () => (home, reply) => (reply ? [home.isBackedUp(reply.commit)] : []),
  },
  send: {
    weight: 5,
    gives: 'message',
    args: (word) => ['send', word],
    traces: (word) => (home) => [home.lines('inbox/', word)],
  },
  'inbox done': {
    weight: 2,
    needs: 'message',
    args: (_, id) => ['inbox', 'done', id],
    traces: (_, id) => (home) => [!home.has(`inbox/${id}.md`), home.count('inbox/done/', `## ${id}:`)],
  },
  answer: {
    weight: 4,
    needs: 'question',
    args: (word, id) => ['answer', id, word],
    traces: (word, id) => (home) => [
      home.lines('inbox/', word),
      !home.has(`outbox/${id}.md`),
      home.count('outbox/done/', `## ${id}:`),
    ],
  },
  'directive add': {
    weight: 5,
    gives: 'directive',
    args: (word) => ['directive', 'add', word],
    traces: (word) => (home) => [home.lines('directives/', word)],
  },
  'directive close': {
    weight: 3,
    needs: 'directive',
    args: (_, id) => ['directive', 'close', id],
    traces: (_, id) => (home) => [home.lines(`directives/${id}.md`, 'status: closed'), home.commits(`Close ${id}`)],
  },
  'config set': {
    weight: 4,
    args: (word) => ['config', 'set', 'budget.month.usd', digitsOf(word)],
    traces: (word) => (home) => [home.monthlyCaps.filter((cap) => cap === digitsOf(word)).length],
  },
  remember: {
    weight: 4,
    args: (word) => ['remember', word, '--area', 'people', '--description', `Of ${word}`, '--force', `Body ${word}`],
    traces: (word) => (home) => [
      home.lines(`memory/people/${word}.md`, `Body ${word}`),
      home.count('memory/people', `[[${word}]]`),
    ],
  },
  'task add': {
    weight: 4,
    args: (word) => ['task', 'add', word],
    traces: (word) => (home) => [home.count('tasks/', word)],
  },
  spend: {
    weight: 2,
    args: (word) => ['spend', '0.01', word],
    traces: (word) => (home) => [home.json('ledger/2').filter(({ what }) => what === word).length],
  },
  'held apply': {
    weight: 4,
    needs: 'held',
    args: (_, path) => ['held', 'apply', path],
    traces: (_, path) => (home) => [home.has(path), !home.isHeld(path)],
  },
  'held drop': {
    weight: 3,
    needs: 'held',
    args: (_, path) => ['held', 'drop', path],
    traces: (_, path) => (home) => [home.drops(path), !home.isHeld(path)],
  },
  undo: {
    weight: 4,
    needs: 'wake',
    args: (_, id) => ['undo', id],
    traces: (_, id) => (home) => [home.rows('undo', id).length, !home.has(`work/${id}`)],
  },
};

const isDone = ({ outcome }) => outcome === 'done';
