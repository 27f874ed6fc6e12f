// The type of the setting `prices`.
import { oneLine } from '../../base/text/text.ts';
import { faultOf, isMapping, record } from '../../kernel/settings/record-types.ts';
import * as type from '../../kernel/settings/types.ts';

const PRICE_FIELDS = {
  input: [type.dollars, ''],
  output: [type.dollars, ''],
  cacheRead: [type.optional(type.dollars), null],
  cacheWrite: [type.optional(type.dollars), null],
} as const;
const rates = record(PRICE_FIELDS);
export type Price = type.ValueOf<typeof rates>;

const price: type.SettingType<Price> = {
  ...rates,
  expected: 'free, or dollars for a million tokens, such as {input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75}',
  read: (given) => rates.read(given === 'free' || given === 0 ? { input: 0, output: 0 } : given),
};

/** Not `named`, since a model's name has dots, colons and slashes. */
export const prices: type.SettingType<Map<string, Price>> = {
  expected: `a mapping of models, each to ${price.expected}`,
  read(given) {
    if (!isMapping(given)) return undefined;
    const entries = Object.entries(given).map(([model, value]) => [model, price.read(value)] as const);
    return entries.every(([, value]) => value) ? new Map(entries as [string, Price][]) : undefined;
  },
  fault(key, given) {
    const wrong = isMapping(given) ? Object.entries(given).find(([, value]) => !price.read(value)) : undefined;
    return wrong && faultOf(price, `${key}.${oneLine(wrong[0], 60)}`, wrong[1]);
  },
  innerPath(rest) {
    const field = rest.slice(rest.lastIndexOf('.') + 1);
    return Object.hasOwn(PRICE_FIELDS, field) && field !== rest ? [rest.slice(0, -field.length - 1), field] : [rest];
  },
};
