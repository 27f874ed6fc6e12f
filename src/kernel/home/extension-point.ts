import { actingAmong, askEach, noteFeatureFault } from './feature-faults.ts';
import type { Contribution, FeatureHost, HomeFeature } from './home-feature.ts';

/**
 * A place where one part of selfsame takes values from features that it does not know. The part that needs the values
 * defines the point, and a feature lists `point.provide(value)` in its `provides`. A need of one folder therefore adds no
 * member to `Feature`. A point keeps nothing: it looks in the features of the home that it is asked about.
 */
export class ExtensionPoint<Value> {
  readonly #doing: string;
  readonly #isFromAll: boolean;

  /** `doing` completes "The feature failed while ...". With `isFromAll`, a bud too takes the values of every feature. */
  constructor(doing: string, { isFromAll = false } = {}) {
    this.#doing = doing;
    this.#isFromAll = isFromAll;
  }

  provide(value: Value): Contribution {
    return { point: this, value };
  }

  /** Each value with the name of its feature, in the order of the features. */
  entries(home: FeatureHost): { name: string; value: Value }[] {
    const { features } = home.runtime;
    return this.entriesAmong(this.#isFromAll ? features : actingAmong(home, features));
  }

  /** As `entries`, for a caller that has not opened a home yet. */
  entriesAmong(features: readonly HomeFeature[]): { name: string; value: Value }[] {
    return features.flatMap(({ name, provides = [] }) =>
      provides.filter(({ point }) => point === this).map(({ value }) => ({ name, value: value as Value })),
    );
  }

  /** The bare values. Use this for a safety check, where a feature's error must reach the caller. */
  values(home: FeatureHost): Value[] {
    return this.entries(home).map(({ value }) => value);
  }

  /** Joins what `use` makes of each value. A feature that throws is reported and passed over. */
  collect<Result>(home: FeatureHost, use: (value: Value) => Result[] | undefined): Result[] {
    return askEach(home, this.entries(home), this.#doing, ({ value }) => use(value));
  }

  /** As `collect`, for asynchronous work. Awaits one feature after another. */
  async collectInTurn<Result>(home: FeatureHost, use: (value: Value) => Promise<Result[]>): Promise<Result[]> {
    const results: Result[] = [];
    for (const { name, value } of this.entries(home)) {
      try {
        results.push(...(await use(value)));
      } catch (error) {
        noteFeatureFault(home, name, this.#doing, error);
      }
    }
    return results;
  }
}
