// What may come next on a command line that is being typed.

import type { Operation, Parameter } from '../../kernel/api/operation.ts';
import type { SettingsSchema } from '../../kernel/settings/schema.ts';
import { helpOf } from './help.ts';
import { usageOf } from './program.ts';

export type Candidate = [word: string, help: string];

/** Paths are left to the shell, which knows how to quote them. */
export type Candidates = Candidate[] | 'folders' | 'files';

type Command = Pick<Operation, 'name' | 'summary' | 'parameters' | 'help'>;
type Named = [name: string, parameter: Parameter];

const FOLDER_PARAMETERS = ['C', 'dir', 'homes', 'like', 'project'];

const GLOBAL_OPTIONS: [option: string, Named][] = [
  ['-C', ['C', { help: 'The home.' }]],
  ['--json', ['json', { help: 'Print one JSON value on stdout.', type: 'flag' }]],
  ['--help', ['help', { help: 'Show how it is used.', type: 'flag' }]],
];

const parametersOf = (command: Command | undefined): Named[] => Object.entries(command?.parameters ?? {});

function optionsOf(command: Command | undefined): Map<string, Named> {
  const own = parametersOf(command).filter(([, { position }]) => !position);
  return new Map([...own.map((named) => [usageOf(...named).split(' ')[0] ?? '', named] as const), ...GLOBAL_OPTIONS]);
}

function valuesOf(schema: SettingsSchema, [name, { choices, type }]: Named, command: Command | undefined): Candidates {
  if (choices) return choices.map((choice) => [choice, '']);
  if (name === 'key' && command?.name.startsWith('config '))
    return schema.keys.map((key) => [key, schema.get(key).help]);
  if (type === 'count') return [];
  return FOLDER_PARAMETERS.includes(name) ? 'folders' : 'files';
}

function commandsAfter(commands: Command[], path: string[]): Candidate[] {
  const found = commands.flatMap(({ name, summary }): Candidate[] => {
    const words = name.split(' ');
    const next = words[path.length];
    if (!next || path.some((word, index) => word !== words[index])) return [];
    return [[next, words.length > path.length + 1 ? (helpOf(commands, next).group ?? '') : summary]];
  });
  return [...new Map(found)];
}

/** `words` follow `selfsame`. The last is the one being typed, and may be empty. */
export function candidatesFor(schema: SettingsSchema, commands: Command[], words: string[]): Candidates {
  const path: string[] = [];
  let command: Command | undefined;
  /** The option whose value comes next. */
  let awaitingValue: Named | undefined;
  let positionals = 0;
  for (const word of words.slice(0, -1)) {
    if (awaitingValue) awaitingValue = undefined;
    else if (word === '--') return 'files';
    else if (word.startsWith('-')) {
      const option = optionsOf(command).get(word);
      awaitingValue = option?.[1].type === 'flag' ? undefined : option;
    } else if (command) positionals++;
    else {
      path.push(word);
      command = commands.find(({ name }) => name === path.join(' '));
    }
  }

  const typed = words.at(-1) ?? '';
  const matching = (all: Candidates, prefix = ''): Candidates =>
    typeof all === 'string'
      ? all
      : all.map(([word, help]): Candidate => [prefix + word, help]).filter(([word]) => word.startsWith(typed));
  if (awaitingValue) return matching(valuesOf(schema, awaitingValue, command));
  const options = optionsOf(command);
  const [, prefix, flag = ''] = /^((--[\w-]+)=)/.exec(typed) ?? [];
  const joined = options.get(flag);
  if (joined) return matching(valuesOf(schema, joined, command), prefix);
  if (typed.startsWith('-')) return matching([...options].map(([option, [, { help }]]) => [option, help]));
  if (!command) return matching(commandsAfter(commands, path));
  const places = parametersOf(command).filter(([, { position }]) => position);
  const place = places[positionals] ?? places.find(([, { position }]) => position !== 'word');
  return place ? matching(valuesOf(schema, place, command)) : [];
}
