// Which model an engine runs, going by the families of models that the engines declare.
import { type Declarations, declarationOf } from './declared.ts';
import type { EngineDeclaration, EngineSettings, ModelFamily } from './shared/declaration.ts';
import { versionOf } from './shared/models.ts';

const familiesIn = (declarations: Declarations) => declarations.flatMap(({ models }) => models ?? []);

export function familyOfModel(declarations: Declarations, model: string | null): ModelFamily | undefined {
  return familiesIn(declarations).find(({ names }) => names.test(model ?? ''));
}

/** Whose models an engine runs, if only one maker's. */
function familyRunBy({ models, modelsFor }: EngineDeclaration, engine: EngineSettings): ModelFamily | undefined {
  return modelsFor ? modelsFor(engine) : models;
}

/** The model that is asked for. Null leaves the choice to the engine. */
export function modelOf(declaration: EngineDeclaration, engine: EngineSettings): string | null {
  if (declaration.noModel) return declaration.noModel.shown;
  return engine.model ?? familyRunBy(declaration, engine)?.usual ?? null;
}

/**
 * Whether `engine.model` is left over from another engine, so that changing the kind is enough. Behind a gateway any model
 * may be meant, unless it is only the one that every new home is given.
 */
export function isLeftOver(declarations: Declarations, engine: EngineSettings, hasGateway: boolean): boolean {
  const declaration = declarationOf(declarations, engine.kind);
  const families = familiesIn(declarations);
  const unchosen = families.flatMap((family) => family.unchosen ?? []);
  const own = familyRunBy(declaration, engine);
  if (own && hasGateway && !unchosen.includes(engine.model ?? '')) return false;
  const defaults = [...unchosen, ...families.flatMap(({ usual }) => usual ?? [])];
  if (declaration.refusesModel?.(engine, defaults)) return true;
  const theirs = familyOfModel(declarations, engine.model);
  return Boolean(own && theirs && theirs !== own);
}

/** The newer model of the same line, if the engine runs that maker's models. */
export function successorOf(declaration: EngineDeclaration, engine: EngineSettings): string | undefined {
  const { model } = engine;
  if (!model) return undefined;
  const current = familyRunBy(declaration, engine)?.successors?.find(([line]) => line.test(model))?.[1];
  return current && versionOf(model) < versionOf(current) ? current : undefined;
}
