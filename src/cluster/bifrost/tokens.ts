// Invites and cards: a few fields, as one word that can be pasted.

import type * as v from 'valibot';
import { parseJson } from '../../base/files/files.ts';
import { readShape } from '../../base/files/shapes.ts';
import { Refusal } from '../../base/text/refusal.ts';

type Sort = 'invite' | 'card';

export const writeToken = (sort: Sort, fields: object) =>
  `selfsame-${sort}:${Buffer.from(JSON.stringify(fields)).toString('base64url')}`;

export function readToken<T>(sort: Sort, shape: v.GenericSchema<unknown, T>, given: string): T {
  const [prefix, encoded = ''] = given.replace(/\s/g, '').split(':');
  const fields =
    prefix === `selfsame-${sort}` && readShape(shape, parseJson(Buffer.from(encoded, 'base64url').toString()));
  if (fields) return fields;
  throw new Refusal(`That is not a whole ${sort}.`, `One begins with \`selfsame-${sort}:\`. Copy all of it.`, 'usage');
}
