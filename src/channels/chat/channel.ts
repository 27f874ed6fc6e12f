// What a chat service has to declare. docs/channels.md walks through it.

import { ExtensionPoint } from '../../kernel/home/extension-point.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { SettingsDeclaration } from '../../kernel/settings/table.ts';
import type { Button } from './messages.ts';

/** A service's own id for a user, a message or an event. Chat stores it, compares it and hands it back, and no more. */
export type ServiceId = string | number;

/**
 * A chat service through which the owner and the agent reach each other. The agent's account there is its bot, and the
 * secret that opens that account is its token. A channel only translates to and from the service's API, through a
 * `Connection`. `channelFeature` adds all the rest: the commands `NAME setup` and `NAME remove`, pairing, both queues,
 * retries, replies, news, alerts and the status card.
 */
export interface Channel {
  /** One word in small letters. It names the commands, the settings, the state folder, the locks and the `status` field. */
  name: string;
  /** The name in messages to the owner. Undelivered alerts are stored under it. */
  title: string;
  /** Each key starts with `NAME.`. One must be `NAME.owner`, null by default, in which pairing stores the owner's user id. */
  settings: SettingsDeclaration;
  /** The name of the secret, or of the variable, that holds the token. No wake, action or fleet worker is given it. */
  secret: string;
  /** In UTF-16 units. A longer message is sent in parts. */
  longestMessage: number;
  /** Set if the service drops what the bot has not fetched after this time. The owner is told of a longer absence. */
  keepsMessages?: { milliseconds: number; inWords: string };
  /** Sentences for `setup` and `remove`. */
  instructions: { createBot: string; tokenFormat: string; revokeToken: string };
  /**
   * The id of the bot that a token belongs to, or undefined if the text is no token. The id is no secret. Together with an
   * event's id it identifies a message in the home's history, so no other channel may give the same pair.
   */
  botId(token: string): string | undefined;
  /** Makes no request. Import the service's library here, so that a home without a bot never loads it. */
  connect(home: Home, token: string): Promise<Connection>;
}

/**
 * The calls that chat makes to one bot of a `Channel`. Each is a single try, and throws a `ChannelFault` when the service
 * fails: chat decides when to try again. Several processes may send, but only one at a time receives.
 */
export interface Connection {
  /** Checks the token with the service, for `setup`. */
  identify(signal: AbortSignal): Promise<BotIdentity>;
  /** Hands events to the listener until the signal aborts, by polling, from a socket or in any other way. */
  receive(listener: Listener, signal: AbortSignal): Promise<void>;
  /** Sends plain text, in which nothing is markup and no link is fetched. Returns the id of the new message. */
  send(user: ServiceId, message: OutgoingMessage, signal?: AbortSignal): Promise<ServiceId>;

  // The rest are optional. A failure of one is ignored, and it is not tried again.

  /** Called every few seconds while a reply is being written. */
  showTyping?(user: ServiceId): Promise<unknown>;
  acknowledgePress?(pressId: string): Promise<unknown>;
  /** Called once a button of the message has had its effect. */
  removeButtons?(user: ServiceId, message: ServiceId): Promise<unknown>;
  /** Called when a paired bot starts, with the chat's commands. */
  offerCommands?(user: ServiceId, commands: { name: string; help: string }[]): Promise<unknown>;
}

/** A bot as its owner knows it. */
export interface BotIdentity {
  name: string;
  /** What the owner writes to, such as `@name`. */
  address: string;
  /** A sentence that says how to send the pairing code to the bot, and a link that does so, if there is one. */
  invitation(code: string): { text: string; link?: string };
}

/** Chat's end of `Connection.receive`. Let an error from `store` pass through unchanged. */
export interface Listener {
  /**
   * Resolves once the events are on disk. Confirm them to the service only then. An event may be given any number of
   * times. Call it with no events to show that a quiet service is still in reach.
   */
  store(events: ChannelEvent[]): Promise<void>;
  /** The service is in reach, which ends a fault that `status` shows. `store` implies it. */
  connected(): void;
}

/** Something that a person did in a private conversation with the bot. Chat ignores all who are not the owner. */
export type ChannelEvent = {
  /** The same each time the service delivers this event. The order of ids means nothing. */
  id: ServiceId;
  /** Who did it, as the service vouches. The paired owner's is the value of the setting `NAME.owner`. */
  user: ServiceId;
  /** The message that the event is about, to which chat's reply refers. */
  message?: ServiceId;
} & (
  | { type: 'text'; text: string; isForwarded?: boolean; repliesTo?: RepliedMessage }
  | { type: 'press'; data: string; pressId: string }
  | { type: 'edit' }
  | { type: 'attachment'; kind: string; hasCaption: boolean }
  | { type: 'ignored' }
);

/** The earlier message that a text replies to. */
export interface RepliedMessage {
  id: ServiceId;
  text?: string;
  isFromBot: boolean;
}

/** One message for the service, no longer than `Channel.longestMessage`. */
export interface OutgoingMessage {
  text: string;
  /** A press of one comes back as an event with the button's `data`. */
  buttons?: Button[];
  replyTo?: ServiceId;
}

/**
 * - `flood`: the service asks for a wait, during which nothing is sent.
 * - `conflict`: another program receives for this bot.
 * - `refused`: nothing will work until the owner acts, as with a revoked token.
 * - `rejected`: the service will never take this one message.
 * - `outage`: there was no usable answer, so the request may or may not have had its effect.
 */
export type FaultKind = 'flood' | 'conflict' | 'refused' | 'rejected' | 'outage';

/** A failure of the service. The owner reads its message in `status`, so the message must not hold the token. */
export class ChannelFault extends Error {
  readonly kind: FaultKind;
  /** For a flood: how many milliseconds the service asks for. */
  readonly wait: number | undefined;

  constructor(kind: FaultKind, message: string, wait?: number) {
    super(message);
    this.kind = kind;
    this.wait = wait;
  }
}

/** Every channel that this selfsame has, paired or not. */
export const CHANNELS = new ExtensionPoint<Channel>('declaring a chat channel', { isFromAll: true });
