// Which tasks can be done now.

import { describeDay, storedMoment } from '../../base/time/time.ts';
import { isOpen, readDirectives } from '../../kernel/directives/directives.ts';
import type { Files, Home } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { readBets } from '../bets/store.ts';
import type { Skim } from './board.ts';
import { holderOf, type Task } from './task.ts';

/** The way from one task to another along what each waits for, if there is one. */
export function pathBetween({ tasks }: Skim, from: string, to: string): string[] | undefined {
  const cameFrom = new Map<string, string | undefined>([[from, undefined]]);
  for (const id of cameFrom.keys()) {
    if (id !== to) {
      for (const next of tasks.get(id)?.after ?? []) if (!cameFrom.has(next)) cameFrom.set(next, id);
      continue;
    }
    const path = [];
    for (let at: string | undefined = id; at; at = cameFrom.get(at)) path.push(at);
    return path.reverse();
  }
  return undefined;
}

/** What can still be served, by its id, each with its name in words. It is read only once a task asks. */
function purposesOf(files: Files): (id: string) => string | undefined {
  let known: Map<string, string> | undefined;
  return (id) => {
    known ??= new Map([
      ...readDirectives(files).directives.flatMap((each): [string, string][] =>
        isOpen(each) ? [[each.id, each.id]] : [],
      ),
      ...readBets(files).bets.flatMap(({ id: bet, slot }) =>
        [bet, slot].map((name): [string, string] => [name, `the ${slot} bet`]),
      ),
    ]);
    return known.get(id);
  };
}

/** A `from` that was typed without an offset is on the home's clocks. */
export function startOf(from: string, home: Home): number {
  return storedMoment(from, home.settings.timezone) ?? Date.parse(from);
}

export class Outlook {
  readonly purposeOf: ReturnType<typeof purposesOf>;
  readonly #home: Home;
  readonly #board: Skim;
  readonly #now: number;

  constructor(files: Home | Transaction, board: Skim, now: number) {
    this.#home = 'home' in files ? files.home : files;
    this.purposeOf = purposesOf(files);
    this.#board = board;
    this.#now = now;
  }

  /** Why it cannot be begun, whoever has it. */
  obstacle({ status, after, fields, problem }: Task): string | undefined {
    if (status !== 'open' || problem) return problem ?? status;
    const { tasks } = this.#board;
    const first = after.find((id) => (tasks.has(id) ? tasks.get(id)?.status !== 'closed' : !this.#board.has(id)));
    if (first) return `waits for ${first}${tasks.has(first) ? '' : ', which does not exist'}`;
    const from = fields.from ? startOf(fields.from, this.#home) : 0;
    if (from > this.#now) return `not before ${describeDay(from, this.#home.settings.timezone)}`;
    return fields.serves && !this.purposeOf(fields.serves) ? `serves ${fields.serves}, which has ended` : undefined;
  }

  stateOf(task: Task): string {
    const holder = holderOf(task, this.#now);
    return holder ? `claimed by ${holder}` : (this.obstacle(task) ?? 'ready');
  }

  /** By priority, and then oldest first. */
  ready(): Task[] {
    const byPriority: Task[][] = [[], [], [], [], []];
    for (const task of this.#board.tasks.values())
      if (!holderOf(task, this.#now) && !this.obstacle(task)) byPriority[task.priority]?.push(task);
    return byPriority.flat();
  }
}
