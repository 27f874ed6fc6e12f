// An engine may print anything, so every field is read through these and none is trusted to have its type.
export type Json = Record<string, unknown>;

export const object = (value: unknown): Json => (typeof value === 'object' && value !== null ? (value as Json) : {});
export const objects = (value: unknown): Json[] => (Array.isArray(value) ? value.map(object) : []);
export const text = (value: unknown): string => (typeof value === 'string' ? value : '');
export const amount = (value: unknown): number => (typeof value === 'number' && value > 0 && value < 1e15 ? value : 0);
