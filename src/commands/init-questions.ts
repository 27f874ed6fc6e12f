import { isCancel, select, text } from '@clack/prompts';
import { Refusal } from '../home/refusal.ts';
import { type EngineKind, SETTINGS } from '../home/setting-table.ts';

export interface Answers {
  mission: string | undefined;
  engine: EngineKind;
  timezone: string;
  dayUsd: number;
}

async function answerTo<T>(question: Promise<T>): Promise<Exclude<T, symbol>> {
  const answer = await question;
  if (isCancel(answer)) throw new Refusal('Cancelled. Nothing was written.');
  return answer as Exclude<T, symbol>;
}

async function askSetting<Key extends 'timezone' | 'budget.day.usd'>(key: Key, message: string, suggestion: string) {
  const { type } = SETTINGS[key];
  const validate = (value: string | undefined) =>
    !value || type.read(value) !== undefined ? undefined : `That must be ${type.expected}.`;
  return type.read(await answerTo(text({ message, placeholder: suggestion, defaultValue: suggestion, validate })));
}

/** Asks for whatever the command line did not settle. */
export async function askQuestions(
  defaults: Answers,
  engineIsSettled: boolean,
  claude: string | undefined,
): Promise<Answers> {
  const message = 'What is this agent for? (Filed as a standing directive. Leave it empty to say later.)';
  const mission = defaults.mission ?? (await answerTo(text({ message, defaultValue: '' })));
  const options: { value: EngineKind; label: string; hint: string }[] = [
    { value: 'claude', label: 'Claude Code', hint: claude ?? 'not installed yet' },
    { value: 'command', label: 'A command of your own', hint: 'gets the briefing on stdin' },
    { value: 'demo', label: 'Demo', hint: 'scripted and free, no model' },
  ];
  const engine = engineIsSettled
    ? defaults.engine
    : await answerTo(select({ message: 'What should run it?', options }));
  const timezone = (await askSetting('timezone', 'Your time zone?', defaults.timezone)) as string;
  const dayUsd = (await askSetting(
    'budget.day.usd',
    'The most dollars that it may use in a day?',
    `${defaults.dayUsd}`,
  )) as number;
  return { mission: mission.trim() || undefined, engine, timezone, dayUsd };
}
