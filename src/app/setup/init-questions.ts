import { confirm, isCancel, log, multiselect, password, select, text } from '@clack/prompts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { declarationOf } from '../../engines/declared.ts';
import { ENGINES } from '../../engines/list.ts';
import type {
  EngineDeclaration,
  EngineOffer,
  FoundClis,
  InstalledTool,
  ModelFamily,
} from '../../engines/shared/declaration.ts';
import { KERNEL_SETTINGS } from '../../kernel/settings/table.ts';
import { server } from '../../kernel/settings/types.ts';
import { type Answers, DEFAULT_MODEL, keyName } from './init-answers.ts';
import { type CopyPlaces, type NewHome, tryAnswer } from './init-copy.ts';
import { TOOL_KINDS } from './tools.ts';

/** What the command line has settled, and what is on this machine. */
interface Known {
  settled: { engine: boolean; billing: boolean; tools: boolean; mission: boolean };
  found: FoundClis;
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

async function askEngine(found: FoundClis): Promise<EngineDeclaration> {
  const options = ENGINES.map(({ kind, offer }) => ({ value: kind, label: offer.label, hint: offer.hint(found) }));
  return declarationOf(ENGINES, await answerTo(select({ message: 'What should run it?', options })));
}

function askBilling(
  { isLoginMetered, token }: Required<EngineOffer>['billing'],
  newHome: NewHome,
): Promise<Answers['billing']> {
  const login = isLoginMetered(newHome)
    ? { label: "The CLI's own login", hint: 'it is not a subscription, and is paid by the token' }
    : { label: 'My subscription', hint: "the CLI's own login; shares your usage limits" };
  const options: { value: Answers['billing']; label: string; hint: string }[] = [
    { value: 'subscription', ...login },
    { value: 'api', label: 'An API key', hint: 'paid by the token' },
  ];
  if (token) {
    const hint = 'needs no login or keychain here, so it suits a server';
    options.push({ value: 'token', label: `My subscription, by a token from \`${token.command}\``, hint });
  }
  return answerTo(select({ message: 'How is it billed?', options }));
}

async function askKey({ billing }: EngineOffer, name: string, inShell: string | undefined): Promise<string | null> {
  if (inShell && (await answerTo(confirm({ message: `Store this shell's ${name} for it?` })))) return inShell;
  const what =
    name === billing?.token?.name
      ? `The token that \`${billing.token.command}\` prints in another terminal`
      : 'The API key';
  const typed = await answerTo(password({ message: `${what}? (Kept outside the home. Leave it empty to say later.)` }));
  return (typed as string | undefined)?.trim() || null;
}

async function askServer(answers: Answers, withoutUrl: ModelFamily[]): Promise<void> {
  const validate = (value: string | undefined) =>
    !value || server.read(value) ? undefined : `That must be ${server.expected}.`;
  const where = `Your own server's URL? (Leave it empty for ${withoutUrl.map(({ maker }) => maker).join(' or ')}.)`;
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
  const { offer } = answers.engine;
  if (offer.withoutUrl) await askServer(answers, offer.withoutUrl);
  if (offer.billing && !settled.billing) answers.billing = await askBilling(offer.billing, newHome);
  const key = keyName(answers);
  if (key) answers.key = await askKey(offer, key, env[key]?.trim());
  if (offer.installedTools && !settled.tools && installed.length > 0) answers.tools = await askTools(installed);
  answers.timezone = (await askSetting('timezone', 'Your time zone?', defaults.timezone)) as string;
  const dollars = 'The most dollars that it may use in a day?';
  answers.dayUsd = (await askSetting('budget.day.usd', dollars, `${defaults.dayUsd}`)) as number;
  if (Object.keys(answers.copies).length === 0) answers.copies = await askCopy(newHome);
  return answers;
}
