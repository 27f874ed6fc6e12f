import { confirm, isCancel, log, multiselect, password, select, text } from '@clack/prompts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { InstalledTool } from '../../engines/claude/installed.ts';
import { SUBSCRIPTION_TOKEN } from '../../engines/claude/login.ts';
import { isConsoleLogin } from '../../engines/claude/store.ts';
import { isKeyLogin } from '../../engines/codex/store.ts';
import { DEFAULT_MODEL, type EngineKind } from '../../engines/settings.ts';
import { KERNEL_SETTINGS } from '../../kernel/settings/table.ts';
import { server } from '../../kernel/settings/types.ts';
import { type Answers, CLI_KEYS, keyName } from './init-answers.ts';
import { type CopyPlaces, type NewHome, tryAnswer } from './init-copy.ts';
import { TOOL_KINDS } from './tools.ts';

/** What the command line has settled, and what is on this machine. */
interface Known {
  settled: { engine: boolean; billing: boolean; tools: boolean; mission: boolean };
  /** The agent CLIs on PATH. */
  found: Record<string, string>;
  env: Record<string, string | undefined>;
  installed: InstalledTool[];
  newHome: NewHome;
}

async function answerTo<T>(question: Promise<T>): Promise<Exclude<T, symbol>> {
  const answer = await question;
  if (isCancel(answer)) throw new Refusal('Cancelled. Nothing was written.');
  return answer as Exclude<T, symbol>;
}

async function askSetting<Key extends 'timezone' | 'budget.day.usd'>(key: Key, message: string, suggestion: string) {
  const { type } = KERNEL_SETTINGS.table[key];
  const validate = (value: string | undefined) =>
    !value || type.read(value) !== undefined ? undefined : `That must be ${type.expected}.`;
  return type.read(await answerTo(text({ message, placeholder: suggestion, defaultValue: suggestion, validate })));
}

function askEngine({ claude, codex, gemini, opencode }: Known['found']): Promise<EngineKind> {
  const options: { value: EngineKind; label: string; hint: string }[] = [
    { value: 'claude', label: 'Claude Code', hint: claude ?? 'not installed yet' },
    { value: 'codex', label: 'Codex', hint: codex ?? 'not installed yet' },
    { value: 'acp', label: 'Gemini CLI, opencode or another ACP agent', hint: gemini ?? opencode ?? 'none found' },
    { value: 'api', label: "A model's API", hint: 'Anthropic, OpenAI, Ollama or llama.cpp; needs no agent CLI' },
    { value: 'command', label: 'A command of your own', hint: 'gets the briefing on stdin' },
    { value: 'demo', label: 'Demo', hint: 'scripted and free, no model' },
  ];
  return answerTo(select({ message: 'What should run it?', options }));
}

function askBilling(engine: EngineKind, newHome: NewHome): Promise<Answers['billing']> {
  const isMetered = engine === 'claude' ? isConsoleLogin(newHome) : isKeyLogin(newHome);
  const login = isMetered
    ? { label: "The CLI's own login", hint: 'it is not a subscription, and is paid by the token' }
    : { label: 'My subscription', hint: "the CLI's own login; shares your usage limits" };
  const options: { value: Answers['billing']; label: string; hint: string }[] = [
    { value: 'subscription', ...login },
    { value: 'api', label: 'An API key', hint: 'paid by the token' },
  ];
  if (engine === 'claude') {
    const hint = 'needs no login or keychain here, so it suits a server';
    options.push({ value: 'token', label: 'My subscription, by a token from `claude setup-token`', hint });
  }
  return answerTo(select({ message: 'How is it billed?', options }));
}

async function askKey(name: string, inShell: string | undefined): Promise<string | null> {
  if (inShell && (await answerTo(confirm({ message: `Store this shell's ${name} for it?` })))) return inShell;
  const what =
    name === SUBSCRIPTION_TOKEN ? 'The token that `claude setup-token` prints in another terminal' : 'The API key';
  const typed = await answerTo(password({ message: `${what}? (Kept outside the home. Leave it empty to say later.)` }));
  return (typed as string | undefined)?.trim() || null;
}

async function askServer(answers: Answers): Promise<void> {
  const validate = (value: string | undefined) =>
    !value || server.read(value) ? undefined : `That must be ${server.expected}.`;
  const where = "Your own server's URL? (Leave it empty for Anthropic or OpenAI.)";
  answers.url ??= server.read(await answerTo(text({ message: where, defaultValue: '', validate })));
  const usual = answers.url ? undefined : DEFAULT_MODEL;
  const needed = (value: string | undefined) =>
    usual || value?.trim() ? undefined : "Name one of the server's models.";
  answers.model ??=
    (
      await answerTo(text({ message: 'Which model?', placeholder: usual, defaultValue: usual, validate: needed }))
    ).trim() || undefined;
}

async function askTools(installed: InstalledTool[]): Promise<InstalledTool[]> {
  const options = installed.map(({ name, kind }) => ({
    value: name,
    label: `${oneLine(name, 60)} (${TOOL_KINDS[kind]})`,
  }));
  const message = 'Which of your tools may it use, unattended? (Space chooses.)';
  const names = await answerTo(multiselect({ message, options, required: false }));
  return installed.filter(({ name }) => names.includes(name));
}

/** Asks again until the place works, so that a typing error does not cost the other answers. */
async function askCopy(newHome: NewHome): Promise<CopyPlaces> {
  const message =
    'Where should it keep a copy, in case this disk is lost? (An empty private git remote, or a folder on another disk. Leave it empty for none.)';
  for (;;) {
    const answer = (await answerTo(text({ message, defaultValue: '' }))).trim();
    try {
      return answer ? await tryAnswer(newHome, answer) : {};
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      log.error(explain(error));
    }
  }
}

/** Asks for whatever the command line did not settle. */
export async function askQuestions(defaults: Answers, known: Known): Promise<Answers> {
  const { settled, found, env, installed, newHome } = known;
  const answers = { ...defaults };
  const message = 'What is this agent for? (Filed as a standing directive. Leave it empty to say later.)';
  if (!settled.mission) answers.mission ??= (await answerTo(text({ message, defaultValue: '' }))).trim() || undefined;
  if (!settled.engine) answers.engine = await askEngine(found);
  if (answers.engine === 'api') await askServer(answers);
  if (answers.engine in CLI_KEYS && !settled.billing) answers.billing = await askBilling(answers.engine, newHome);
  const key = keyName(answers);
  if (key) answers.key = await askKey(key, env[key]?.trim());
  if (answers.engine === 'claude' && !settled.tools && installed.length > 0) answers.tools = await askTools(installed);
  answers.timezone = (await askSetting('timezone', 'Your time zone?', defaults.timezone)) as string;
  const dollars = 'The most dollars that it may use in a day?';
  answers.dayUsd = (await askSetting('budget.day.usd', dollars, `${defaults.dayUsd}`)) as number;
  if (Object.keys(answers.copies).length === 0) answers.copies = await askCopy(newHome);
  return answers;
}
