import type { Home } from '../../kernel/home/home.ts';
import { CHANNELS, type Channel, type Connection, type ServiceId } from './channel.ts';

/** One channel of one home: all that is needed to find its settings, its locks and its files in the state folder. */
export interface HomeChannel {
  home: Home;
  channel: Channel;
}

/** A well-formed token, and the id of the bot that it belongs to. */
export interface Credentials {
  token: string;
  id: string;
}

/** A `HomeChannel` that has a token, and so a connection through which it can send and receive. */
export interface Bot extends HomeChannel {
  id: string;
  connection: Connection;
}

export function parseToken(channel: Channel, token: string): Credentials | undefined {
  const id = channel.botId(token);
  return id ? { token, id } : undefined;
}

export function credentialsOf({ home, channel }: HomeChannel): Credentials | undefined {
  const token = home.variable(channel.secret)?.trim();
  return token ? parseToken(channel, token) : undefined;
}

export async function openBot({ home, channel }: HomeChannel, { token, id }: Credentials): Promise<Bot> {
  return { home, channel, id, connection: await channel.connect(home, token) };
}

export const ownerSetting = ({ name }: Channel) => `${name}.owner`;

type HasSettings = { home: Pick<Home, 'settings'>; channel: Channel };

/** The values of the channel's own settings, by key. */
export function settingsOf({ home, channel }: HasSettings): Record<string, unknown> {
  return Object.fromEntries(Object.entries(home.settings).filter(([key]) => key.startsWith(`${channel.name}.`)));
}

/** The one user whom the bot hears, or null until somebody is paired. */
export function pairedOwner(homeChannel: HasSettings): ServiceId | null {
  return (settingsOf(homeChannel)[ownerSetting(homeChannel.channel)] ?? null) as ServiceId | null;
}

export function isPaired(homeChannel: HasSettings): boolean {
  return pairedOwner(homeChannel) !== null;
}

export function isAnyChannelPaired(home: Home): boolean {
  return CHANNELS.values(home).some((channel) => isPaired({ home, channel }));
}

/** For advice to an owner who has paired no channel, such as "`selfsame NAME setup`". */
export function describeSetupCommands(home: Home): string {
  return CHANNELS.values(home)
    .map(({ name }) => `\`selfsame ${name} setup\``)
    .join(' or ');
}

const LOCK_SUFFIXES = { receiving: '', sending: '-sender', outbound: '-outbox' };

/** `receiving` is held for as long as a process receives, `sending` while it sends, and `outbound` around each change of that queue. */
export function lockPathOf({ home, channel }: HomeChannel, lock: keyof typeof LOCK_SUFFIXES): string {
  return home.lockPath(`${channel.name}${LOCK_SUFFIXES[lock]}`);
}
