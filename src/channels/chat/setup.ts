import { acquire } from '../../base/files/locks.ts';
import { formatDuration, SECOND } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { pause } from '../../base/time/pause.ts';
import { daemonState } from '../../features/scheduler/heartbeat.ts';
import type { OwnerContext, Reply } from '../../kernel/api/operation.ts';
import { type Bot, type Credentials, credentialsOf, lockPathOf, openBot, pairedOwner, parseToken } from './bot.ts';
import type { BotIdentity, Channel } from './channel.ts';
import { asFault, readFault } from './faults.ts';
import { InboundQueue } from './inbound-queue.ts';
import { CODE_LASTS, currentCode, newCode, withdrawCode } from './pairing.ts';
import { receive } from './receiver.ts';
import { Sender } from './sender.ts';

async function askForToken(
  { home, say, readSecret, hasTerminal }: OwnerContext,
  channel: Channel,
): Promise<Credentials> {
  const known = credentialsOf({ home, channel });
  if (hasTerminal) say(channel.instructions.createBot);
  // Without a terminal, the environment comes first, so that a script never waits on stdin.
  const fromShell = hasTerminal ? undefined : home.runtime.env[channel.secret];
  const question = known ? `The token? (Leave it empty to keep bot ${known.id}.)` : 'The token?';
  const given = (fromShell || (await readSecret(question))).trim();
  const credentials = given ? parseToken(channel, given) : known;
  if (credentials) return credentials;
  const hint = `${channel.instructions.tokenFormat} Type it, pipe it in, or set ${channel.secret}.`;
  throw new Refusal(given ? "That is not a bot's token. Nothing was stored." : 'There is no token.', hint);
}

function identify(bot: Bot, signal: AbortSignal): Promise<BotIdentity> {
  return bot.connection.identify(signal).catch((error) => {
    const { kind, message } = asFault(bot, error);
    const text = kind === 'refused' ? `${bot.channel.title} does not accept that token.` : message;
    throw new Refusal(text, 'Nothing was stored.');
  });
}

/** The daemon receives if it runs. Otherwise this process does, and stops as soon as the code is used. */
async function awaitCode({ home, say }: OwnerContext, bot: Bot, code: string, signal: AbortSignal): Promise<void> {
  const isOver = () => signal.aborted || currentCode(bot) !== code;
  const lock = daemonState(home).state === 'running' ? undefined : await acquire(lockPathOf(bot, 'receiving'), 0);
  const over = new AbortController();
  const sender = new Sender(bot, say);
  const receiving = lock && receive({ ...bot, sender, say, inbound: new InboundQueue(bot), signal: over.signal });
  const failed = receiving?.catch(() => over.abort());
  try {
    for (let lastFault: string | undefined; !isOver() && !over.signal.aborted; await pause(SECOND / 10, signal)) {
      const fault = lock ? undefined : readFault(bot, 'receiving');
      if (fault && fault !== lastFault) say(`${bot.channel.title}: ${fault}`);
      lastFault = fault;
    }
    over.abort();
    await failed;
    await receiving;
  } finally {
    lock?.release();
  }
}

export async function setUp(owner: OwnerContext, channel: Channel): Promise<Reply> {
  const { home } = owner;
  home.requireKeeper();
  home.requireValidSettings();
  const credentials = await askForToken(owner, channel);
  const bot = await openBot({ home, channel }, credentials);
  const signal = owner.interruption();
  const identity = await identify(bot, signal);
  const { name, address } = identity;
  home.storeSecret(channel.secret, credentials.token, []);
  const code = newCode(bot);
  const began = home.now();
  const { text: invitation, link } = identity.invitation(code);
  const text = `${invitation}\nWhoever does so first becomes the owner. The code works once, for ${formatDuration(CODE_LASTS)}.`;
  owner.announce({ data: { bot: name, code, link }, text });
  await awaitCode(owner, bot, code, signal);

  const isReplaced = currentCode(bot) !== undefined && currentCode(bot) !== code;
  const isUsed = currentCode(bot) === undefined && home.now() - began < CODE_LASTS;
  if (!isReplaced) withdrawCode(bot);
  home.reload();
  const user = pairedOwner(bot);
  if (!isUsed || user === null) {
    const kept =
      user === null
        ? ''
        : ` The ${channel.title} user ${user} is still the owner, and the bot is ${address} from now on.`;
    throw new Refusal(
      `Nobody was paired, and the code no longer works.${kept}`,
      `Run \`selfsame ${channel.name} setup\` again.`,
    );
  }
  await new Sender(bot).drain(AbortSignal.timeout(SECOND));
  const next = daemonState(home).state === 'running' ? '' : ' It answers while `selfsame run` runs.';
  return { data: { bot: name, owner: user }, text: `Paired ${address} with the ${channel.title} user ${user}.${next}` };
}
