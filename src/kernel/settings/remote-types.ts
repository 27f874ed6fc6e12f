// The types of the settings that name a git repository.
import { isAbsolute } from 'node:path';
import { name } from './record-types.ts';
import { scalar } from './types.ts';

/** A place to clone from. Refuses text that git would take for an option or a remote helper. */
export const origin = scalar('a git URL or a full path', (text) =>
  isAbsolute(text) || /^((https?|ssh|git|file):\/\/|[\w][\w.@-]*:(?!:))\S+$/.test(text) ? text : undefined,
);

/** A git remote. Refuses a URL with a password, which would be committed with the settings. */
export const remote = scalar("a git URL without a password in it, a full path, or a remote's name", (text) => {
  if (/^[a-z]+:\/\/[^/@]*:[^/@]*@/.test(text)) return undefined;
  return text.startsWith('~/') ? text : (origin.read(text) ?? name.read(text));
});
