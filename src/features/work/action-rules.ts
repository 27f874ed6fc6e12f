// The checks that a request must pass before its action runs, and warnings about actions that expose their secrets.

import { existsSync } from 'node:fs';
import { basename, isAbsolute } from 'node:path';
import { KB, plural } from '../../base/text/quantity.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { byteLength, oneLine } from '../../base/text/text.ts';
import { localDate } from '../../base/time/time.ts';
import { INTERPRETER } from '../../kernel/gate/obeyed.ts';
import type { Home } from '../../kernel/home/home.ts';
import { expandTilde } from '../../kernel/home/state-folder.ts';
import { trustedCommand } from '../../kernel/sandbox/trusted-command.ts';
import { namedVariables, variablesPassedTo } from '../../kernel/secrets/variables.ts';
import { unknownName } from '../../kernel/settings/record-types.ts';
import { endedRequests, openRequests, waitingRequests } from './action-requests.ts';
import { isCloned } from './clones.ts';
import type { Action } from './settings.ts';

const ARGUMENTS = { count: 20, bytes: 4 * KB };
const MOST_WAITING = 20;

export function findAction(home: Home, name: string): Action {
  const action = home.settings.actions.get(name);
  if (action) return action;
  throw unknownName('action', name, home.settings.actions.keys());
}

/**
 * The action's command with the program's full path. Throws a refusal that says what the owner has to mend, if the
 * action cannot run.
 */
export function readyCommand(home: Home, name: string, action: Action): string[] {
  const command = trustedCommand(home, `actions.${name}`, action.command);
  const unset = action.secrets.find((secret) => !home.variable(secret));
  if (unset) throw new Refusal(`${name} needs ${unset}, which has no value: \`selfsame secret set ${unset}\`.`);
  if (action.workspace && !(home.settings.workspaces.has(action.workspace) && isCloned(home, action.workspace))) {
    throw new Refusal(`${name} runs on the workspace ${action.workspace}, which is not here.`);
  }
  const absent = [...action.read, ...action.write].find((path) => !existsSync(expandTilde(home.runtime, path)));
  if (absent) throw new Refusal(`${name} is to reach ${absent}, which does not exist.`);
  return command;
}

export function obstacleTo(home: Home, name: string, action: Action): string | undefined {
  try {
    return void readyCommand(home, name, action);
  } catch (error) {
    return explain(error);
  }
}

/**
 * Refuses arguments that the action does not allow. No shell reads them, but the program itself would obey an option,
 * so an option passes only if the owner's pattern spells it out.
 */
export function checkArguments(home: Home, name: string, { args: pattern }: Action, args: string[]): void {
  if (args.length === 0) return;
  if (pattern === null) throw new Refusal(`${name} takes no arguments.`, `The owner can set actions.${name}.args.`);
  if (args.length > ARGUMENTS.count || byteLength(args.join('')) > ARGUMENTS.bytes) {
    throw new Refusal(`An action takes up to ${ARGUMENTS.count} arguments, of ${ARGUMENTS.bytes / KB} KB together.`);
  }
  const secret = home.secrets().describeCommand(args.join(' '));
  if (secret) throw new Refusal(`The arguments hold ${secret}, and they are recorded in git.`);
  const whole = new RegExp(`^(?:${pattern})$`, 's');
  for (const arg of args) {
    const shown = oneLine(JSON.stringify(arg), 80);
    if (!whole.test(arg)) throw new Refusal(`Each argument of ${name} must match \`${pattern}\`; ${shown} does not.`);
    if (arg.startsWith('-') && !pattern.split('|').includes(arg)) {
      throw new Refusal(`${shown} could be taken for an option, and actions.${name}.args does not spell it out.`);
    }
  }
}

/** Limits on what wakes ask for. The owner's own runs do not count. */
export function checkRate(home: Home, name: string, action: Action): void {
  const today = home.today();
  const asked = [...openRequests(home), ...endedRequests(home, today)].filter(
    ({ action: other, by, at }) =>
      other === name && by !== 'owner' && localDate(Date.parse(at), home.settings.timezone) === today,
  );
  if (asked.length >= action.daily) {
    throw new Refusal(`${name} may be asked for ${plural(action.daily, 'time')} a day (actions.${name}.daily).`);
  }
  if (action.approve && waitingRequests(home).length >= MOST_WAITING) {
    throw new Refusal(`${MOST_WAITING} requests already wait for the owner, which is the limit.`);
  }
}

const RUNS_PROJECT_CODE = /^(npm|npx|pnpm|yarn|bun|make|just|cargo|go|gradle|mvn|rake|uv|poetry|tox)$/;

/** The word of a command that would run something in its current folder, as far as words can tell. */
function runnerOfCopy(command: string[]): string | undefined {
  const words = command.flatMap((word) => (isAbsolute(word) ? word : word.split(/[\s;&|]+/)));
  return words.find((word, index) => {
    const isScript = INTERPRETER.test(basename(words[index - 1] ?? '')) && !/^[-/~]/.test(word);
    return isScript || (/^\.\/./.test(word) && words[index - 1] === '-c') || RUNS_PROJECT_CODE.test(basename(word));
  });
}

/** Ways in which a wake could get at this action's secrets after all. */
export function leaks(home: Home, name: string, action: Action): string[] {
  const uses = namedVariables(home);
  const shared = action.secrets.filter(
    (secret) =>
      variablesPassedTo(home, 'work').includes(secret) || uses.get(secret)?.some((use) => use.startsWith('tools.')),
  );
  const runner = runnerOfCopy(action.command);
  const isExposed = runner && action.secrets.length > 0 && (action.workspace ?? action.folder);
  return [
    ...shared.map((secret) => `Wakes get ${secret} too, so they can use it without asking for ${name}.`),
    ...(isExposed
      ? [
          `${name} runs \`${runner}\` on files that a wake wrote, and that code gets its secrets. Let the wake build, and the action only upload.`,
        ]
      : []),
  ];
}
