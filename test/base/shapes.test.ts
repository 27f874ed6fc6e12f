import * as v from 'valibot';
import { expect, test } from 'vitest';
import { dictionary, finiteNumber, readShape } from '../../src/base/files/shapes.ts';

test('a stored number that JSON could not write back does not fit', () => {
  expect(readShape(v.array(finiteNumber), JSON.parse('[1.5]'))).toEqual([1.5]);
  expect(readShape(v.array(finiteNumber), JSON.parse('[1e999]'))).toBeUndefined();
});

test('a dictionary keeps its keys in order, and refuses an array or a wrong value', () => {
  const read = (json) => JSON.stringify(readShape(dictionary(v.string()), JSON.parse(json)));
  expect(read('{"z":"1","constructor":"2","__proto__":"3","a":"4"}')).toBe('{"z":"1","constructor":"2","a":"4"}');
  expect(read('["a"]')).toBeUndefined();
  expect(read('{"a":1}')).toBeUndefined();
});
