// The types of the settings that are mappings: with fixed fields (`record`), or with names that the owner chooses
// (`named`).
import { Refusal } from '../../base/text/refusal.ts';
import { nameSome, nearest, oneLine } from '../../base/text/text.ts';
import { type SettingType, scalar } from './types.ts';

type Fields = Record<string, readonly [type: SettingType<unknown>, fallback: unknown]>;
type RecordOf<F extends Fields> = { [K in keyof F]: F[K][0] extends SettingType<infer T> ? T : never };

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** What is wrong with a value that `type` does not read, naming the innermost key that is to blame. */
export function faultOf(type: SettingType<unknown>, key: string, value: unknown): string {
  if (value === '') return `\`${key}\` is missing. It must be ${type.expected}.`;
  return type.fault?.(key, value) ?? `\`${key}\` must be ${type.expected}, not ${oneLine(JSON.stringify(value), 60)}.`;
}

function firstFault(key: string, entries: [string, SettingType<unknown>, unknown][]): string | undefined {
  const wrong = entries.find(([, type, value]) => type.read(value) === undefined);
  return wrong && faultOf(wrong[1], `${key}.${wrong[0]}`, wrong[2]);
}

/** A fixed set of fields, each with its default. `check` names what is wrong with them together. */
export function record<const F extends Fields>(
  fields: F,
  check: (value: RecordOf<F>) => string | undefined = () => undefined,
): SettingType<RecordOf<F>> {
  const names = Object.keys(fields);
  const entriesOf = (given: Record<string, unknown>) =>
    Object.entries(fields).map(([name, [type, fallback]]): [string, SettingType<unknown>, unknown] => [
      name,
      type,
      given[name] ?? fallback,
    ]);
  const build = (given: Record<string, unknown>) =>
    Object.fromEntries(entriesOf(given).map(([name, type, value]) => [name, type.read(value)])) as RecordOf<F>;
  const fault = (key: string, given: unknown) => {
    if (!isMapping(given)) return undefined;
    const stray = Object.keys(given).find((name) => !names.includes(name));
    if (stray) return `\`${key}\` has no field \`${oneLine(stray, 40)}\`. Did you mean \`${nearest(stray, names)}\`?`;
    const inField = firstFault(key, entriesOf(given));
    const together = inField ? undefined : check(build(given));
    return inField ?? (together && `\`${key}\` ${together}.`);
  };
  return {
    expected: `a mapping with the fields ${names.join(', ')}`,
    read: (given) => (isMapping(given) && !fault('', given) ? build(given) : undefined),
    fault,
  };
}

/** Names become folders and parts of tool names, and a dot would split one in `config set`. */
export const NAME = /^[a-z0-9][\w-]{0,39}$/i;
export const NAME_RULE = 'up to 40 letters, digits, `-` and `_`';
export const name = scalar(`a name of ${NAME_RULE}`, (text) => (NAME.test(text) ? text : undefined));

export function requireName(given: string, parameter: string): string {
  if (NAME.test(given)) return given;
  throw new Refusal(`\`${oneLine(given, 60)}\` is not a name.`, `As ${parameter}, give ${NAME_RULE}.`, 'usage');
}

export function unknownName(kind: string, given: string, known: Iterable<string>): Refusal {
  const names = nameSome([...known], 10);
  return new Refusal(`There is no ${kind} \`${oneLine(given, 60)}\`.`, names ? `There are: ${names}.` : undefined);
}

const MOST_NAMED = 40;

/** A mapping from names that the owner chooses to values of one type. `config set KEY.NAME` sets one of them. */
export function named<T>(item: SettingType<T>): SettingType<Map<string, T>> {
  const fault = (key: string, given: unknown) => {
    if (!isMapping(given)) return undefined;
    const names = Object.keys(given);
    const odd = names.find((each) => !NAME.test(each));
    if (odd !== undefined) return `\`${oneLine(odd, 60)}\` in \`${key}\` is not a name of ${NAME_RULE}.`;
    if (names.length > MOST_NAMED) return `\`${key}\` may have ${MOST_NAMED} entries, not ${names.length}.`;
    return firstFault(
      key,
      names.map((each) => [each, item, given[each]]),
    );
  };
  return {
    expected: `a mapping of names, each to ${item.expected}`,
    read(given) {
      if (!isMapping(given) || fault('', given)) return undefined;
      return new Map(Object.entries(given).map(([each, value]) => [each, item.read(value) as T]));
    },
    fault,
    innerPath: (rest) => rest.split('.'),
  };
}
