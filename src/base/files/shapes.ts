// A shape is a valibot schema for data from outside the program, such as a stored record. This file reads a value by its
// shape, and has the shapes for which valibot's own are too lenient.
import * as v from 'valibot';

/** The value as the shape gives it, or undefined if it does not fit. */
export function readShape<Shape extends v.GenericSchema>(
  shape: Shape,
  value: unknown,
): v.InferOutput<Shape> | undefined {
  const result = v.safeParse(shape, value);
  return result.success ? result.output : undefined;
}

/** Use this for `v.number()`, which accepts Infinity. JSON reads `1e999` as Infinity, and writes that back as null. */
export const finiteNumber = v.pipe(v.number(), v.finite());

export const integer = v.pipe(v.number(), v.safeInteger());

/** An object with any keys. Use this for `v.record()`, which accepts an array and drops a key such as `constructor`. */
export function dictionary<Shape extends v.GenericSchema>(shape: Shape) {
  return v.pipe(
    v.custom<object>((given) => typeof given === 'object' && given !== null && !Array.isArray(given)),
    v.transform((given) => Object.entries(given).filter(([key]) => key !== '__proto__')),
    v.array(v.tuple([v.string(), shape])),
    v.transform((entries): Record<string, v.InferOutput<Shape>> => Object.fromEntries(entries)),
  );
}
