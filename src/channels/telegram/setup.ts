import { acquire } from '../../base/files/locks.ts';
import { formatDuration, SECOND } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { pause } from '../../base/time/pause.ts';
import { daemonState } from '../../features/scheduler/heartbeat.ts';
import type { OwnerContext, Reply } from '../../kernel/api/operation.ts';
import { connect, stopper, troubleOf } from './api.ts';
import { type Bot, botOf, botWith, faultOf } from './bot.ts';
import { Inbox } from './inbox.ts';
import { CODE_LASTS, currentCode, newCode, withdrawCode } from './pairing.ts';
import { receive } from './receiver.ts';
import { TELEGRAM_TOKEN } from './secrets.ts';
import { Sender } from './sender.ts';

const STEPS = `1. In Telegram, open https://t.me/BotFather and send it /newbot.
2. Give the bot a name. BotFather answers with a token, which is kept outside the home.`;

async function chooseBot({ home, say, readSecret, hasTerminal }: OwnerContext): Promise<Bot> {
  const known = botOf(home);
  if (hasTerminal) say(STEPS);
  // Without a terminal, the environment comes first, so that a script never waits on stdin.
  const fromShell = hasTerminal ? undefined : home.runtime.env[TELEGRAM_TOKEN];
  const question = known ? `The token? (Leave it empty to keep bot ${known.id}.)` : 'The token?';
  const given = (fromShell || (await readSecret(question))).trim();
  const bot = given ? botWith(home, given) : known;
  if (bot) return bot;
  const hint = `It is digits, a colon and letters, from https://t.me/BotFather. Type it, pipe it in, or set ${TELEGRAM_TOKEN}.`;
  throw new Refusal(given ? "That is not a bot's token. Nothing was stored." : 'There is no token.', hint);
}

async function nameOf(bot: Bot, signal: AbortSignal): Promise<string> {
  const me = await connect(bot, 15)
    .getMe(stopper(signal))
    .catch((error) => {
      const { kind, text } = troubleOf(error, bot);
      throw new Refusal(kind === 'refused' ? 'Telegram does not accept that token.' : text, 'Nothing was stored.');
    });
  return me.username;
}

/** The daemon polls if it runs. Otherwise this process does, and stops as soon as the code is used. */
async function awaitCode({ home, say }: OwnerContext, bot: Bot, code: string, signal: AbortSignal): Promise<void> {
  const isOver = () => signal.aborted || currentCode(home) !== code;
  const lock = daemonState(home).state === 'running' ? undefined : await acquire(home.lockPath('telegram'), 0);
  const over = new AbortController();
  const sender = new Sender(home, bot, say);
  const polling = lock && receive({ home, bot, sender, say, inbox: new Inbox(home), signal: over.signal });
  const failed = polling?.catch(() => over.abort());
  try {
    for (let said: string | undefined; !isOver() && !over.signal.aborted; await pause(SECOND / 10, signal)) {
      const fault = lock ? undefined : faultOf(home, 'receiving');
      if (fault && fault !== said) say(`Telegram: ${fault}`);
      said = fault;
    }
    over.abort();
    await failed;
    await polling;
  } finally {
    lock?.release();
  }
}

export async function setUp(owner: OwnerContext): Promise<Reply> {
  const { home } = owner;
  home.requireKeeper();
  home.requireValidSettings();
  const bot = await chooseBot(owner);
  const signal = owner.interruption();
  const name = await nameOf(bot, signal);
  home.storeSecret(TELEGRAM_TOKEN, bot.token, []);
  const [code, began] = [newCode(home), home.now()];
  const link = `https://t.me/${name}?start=${code}`;
  const text = `Open ${link} and press Start, or send ${code} to @${name}.\nWhoever does so first becomes the owner. The code works once, for ${formatDuration(CODE_LASTS)}.`;
  owner.announce({ data: { bot: name, code, link }, text });
  await awaitCode(owner, bot, code, signal);

  const isReplaced = currentCode(home) !== undefined && currentCode(home) !== code;
  const isUsed = currentCode(home) === undefined && home.now() - began < CODE_LASTS;
  if (!isReplaced) withdrawCode(home);
  const user = home.reload().values['telegram.owner'];
  if (!isUsed || user === null) {
    const kept =
      user === null ? '' : ` The Telegram user ${user} is still the owner, and the bot is @${name} from now on.`;
    throw new Refusal(
      `Nobody was paired, and the code no longer works.${kept}`,
      'Run `selfsame telegram setup` again.',
    );
  }
  await new Sender(home, bot).drain(AbortSignal.timeout(SECOND));
  const next = daemonState(home).state === 'running' ? '' : ' It answers while `selfsame run` runs.';
  return { data: { bot: name, owner: user }, text: `Paired @${name} with the Telegram user ${user}.${next}` };
}
