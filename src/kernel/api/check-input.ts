// Checks the input of an operation against its parameters.
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { isList, type Operation, type Parameter } from './operation.ts';

function checkValue(name: string, parameter: Parameter, value: unknown): unknown {
  const wrong = (expected: string) =>
    new Refusal(`\`${name}\` must be ${expected}, not ${oneLine(JSON.stringify(value), 60)}.`, undefined, 'usage');
  if (parameter.type === 'flag') {
    if (typeof (value ?? false) !== 'boolean') throw wrong('true or false');
    return value ?? false;
  }
  if (isList(parameter)) {
    // A model with one text to give often leaves out the brackets.
    const items = typeof value === 'string' ? [value] : (value ?? []);
    if (!Array.isArray(items)) throw wrong('a list of texts');
    return items.map((item) => checkValue(name, { help: parameter.help }, item));
  }
  if (value === undefined || value === null) {
    if (parameter.optional) return undefined;
    throw new Refusal(`\`${name}\` is missing.`, parameter.help, 'usage');
  }
  if (parameter.type === 'count') {
    if (typeof value === 'object' || !/^[1-9]\d{0,8}$/.test(String(value))) throw wrong('a whole number above 0');
    return Number(value);
  }
  if (typeof value !== 'string') throw wrong('text');
  if (parameter.choices && !parameter.choices.includes(value)) throw wrong(`one of ${parameter.choices.join(', ')}`);
  if (value.includes('\0')) throw wrong('text without NUL bytes');
  return value.toWellFormed();
}

/** The one check of an operation's input, whichever surface it came through. */
export function checkInput({ name, parameters }: Operation, input: unknown): Record<string, unknown> {
  const given = (typeof input === 'object' && input !== null ? input : {}) as Record<string, unknown>;
  const stray = Object.keys(given).find((key) => !Object.hasOwn(parameters, key));
  if (stray) {
    const takes = Object.keys(parameters).join(', ') || 'nothing';
    throw new Refusal(`\`${name}\` has no parameter \`${oneLine(stray, 40)}\`.`, `It takes: ${takes}.`, 'usage');
  }
  return Object.fromEntries(Object.entries(parameters).map(([key, spec]) => [key, checkValue(key, spec, given[key])]));
}
