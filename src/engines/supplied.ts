// An engine that the library, the drill or the simulation brings, in place of those in a home's settings.
import type { EngineDriver } from '../kernel/api/engine.ts';
import { withFeature } from '../kernel/api/feature.ts';
import { ExtensionPoint } from '../kernel/home/extension-point.ts';
import type { Home, Runtime } from '../kernel/home/home.ts';

export interface SuppliedEngine {
  name: string;
  driver(home: Home): EngineDriver;
}

const FEATURE = 'supplied engine';
const SUPPLIED = new ExtensionPoint<SuppliedEngine>('supplying its engine', { isFromAll: true });

/** A runtime whose homes have the engines that their settings name. */
export function withoutSuppliedEngine(runtime: Runtime): Runtime {
  return { ...runtime, features: runtime.features.filter(({ name }) => name !== FEATURE) };
}

/** A runtime whose homes run every wake on this engine, whatever their settings say. A copy of that runtime has it too. */
export function withSuppliedEngine(runtime: Runtime, engine: SuppliedEngine): Runtime {
  return withFeature(withoutSuppliedEngine(runtime), { name: FEATURE, provides: [SUPPLIED.provide(engine)] });
}

export function suppliedEngine(home: Home): SuppliedEngine | undefined {
  return SUPPLIED.values(home)[0];
}
