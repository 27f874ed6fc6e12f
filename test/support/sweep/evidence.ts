import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, parseJson, removeAll } from '../../../src/base/files/files.ts';

/** A home as plain files and plain git show it. None of the runtime's readers is asked, and nothing is written to it. */
export class Evidence {
  #remembered = new Map();

  constructor(world) {
    this.world = world;
    this.files = new Map();
    const read = (folder) => {
      for (const entry of readdirSync(join(world.home, folder), { withFileTypes: true })) {
        const path = join(folder, entry.name);
        if (entry.isFile()) this.files.set(path, readFileSync(join(world.home, path), 'utf8'));
        else if (path !== '.git') read(path);
      }
    };
    read('.');
    this.subjects = world.git('log', '--format=%s').split('\n');
  }

  #once(key, work) {
    if (!this.#remembered.has(key)) this.#remembered.set(key, work());
    return this.#remembered.get(key);
  }

  /** Of the files whose paths begin so. */
  #lines(prefix) {
    return this.#once(`lines ${prefix}`, () =>
      [...this.files].flatMap(([path, text]) => (path.startsWith(prefix) ? text.split('\n') : [])),
    );
  }

  has(path) {
    return this.files.has(path);
  }

  /** How many lines are exactly this. */
  lines(prefix, text) {
    return this.#lines(prefix).filter((line) => line === text).length;
  }

  /** How many lines have this in them. */
  count(prefix, text) {
    return this.#lines(prefix).filter((line) => line.includes(text)).length;
  }

  json(prefix) {
    return this.#once(`json ${prefix}`, () => this.#lines(prefix).flatMap((line) => parseJson(line) ?? []));
  }

  rows(event, id) {
    return this.json('ledger/2').filter((row) => row.event === event && (id === undefined || row.id === id));
  }

  commits(subject) {
    return this.subjects.filter((each) => each === subject).length;
  }

  isHeld(path) {
    return this.lines('held/', `path: ${path}`) > 0;
  }

  drops(path) {
    return this.subjects.filter((each) => each.startsWith('Drop held') && each.endsWith(path)).length;
  }

  /** Every value that `budget.month.usd` has been given, oldest first. */
  get monthlyCaps() {
    return this.#once('caps', () => {
      const patches = this.world.git('log', '--reverse', '--format=', '-p', '-U0', '--', 'selfsame.yaml');
      return [...patches.matchAll(/^\+(?: +|budget\.month\.)usd: (1\d{6})$/gm)].map(([, cap]) => cap);
    });
  }

  /** The commits that a clone of each backup has. It throws if one cannot be cloned. */
  get backups() {
    return this.#once('backups', () => {
      const [folder, copy] = [this.world.state('backups'), join(this.world.root, 'restored')];
      const bundles = listFolder(folder).filter((name) => name.endsWith('.bundle'));
      return bundles.map((name) => {
        removeAll(copy);
        this.world.git('clone', '-q', '--bare', join(folder, name), copy);
        return this.world.git('-C', copy, 'rev-list', 'HEAD');
      });
    });
  }

  isBackedUp(commit) {
    return this.backups.some((commits) => commits.includes(commit));
  }
}
