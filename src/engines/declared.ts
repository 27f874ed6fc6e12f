// Finds the engines that a home's runtime was made with.
import { ExtensionPoint } from '../kernel/home/extension-point.ts';
import type { Home } from '../kernel/home/home.ts';
import { unknownName } from '../kernel/settings/record-types.ts';
import type { EngineDeclaration, VendorCli } from './shared/declaration.ts';

/** The first is the default engine, and its usual model is the default of `engine.model`. */
export type EngineList = readonly [EngineDeclaration & { models: { usual: string } }, ...EngineDeclaration[]];
export type Declarations = readonly EngineDeclaration[];

export const DECLARED_ENGINES = new ExtensionPoint<EngineDeclaration>('declaring its engines', { isFromAll: true });

export function declaredEngines(home: Home): Declarations {
  return DECLARED_ENGINES.values(home);
}

export function kindsOf(declarations: Declarations): string[] {
  return declarations.map(({ kind }) => kind);
}

export function declarationOf(declarations: Declarations, kind: string): EngineDeclaration {
  const found = declarations.find((each) => each.kind === kind);
  if (!found) throw unknownName('kind of engine', kind, kindsOf(declarations));
  return found;
}

export function vendorClis(declarations: Declarations): VendorCli[] {
  return declarations.flatMap(({ cli, anyProgram }) => cli ?? anyProgram?.known ?? []);
}
