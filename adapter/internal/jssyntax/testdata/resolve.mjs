// Usage: node resolve.mjs TOOLS < FILES
// For each file named on standard input, prints a line of JSON: every appearance
// of a variable, with the declaration that TypeScript's checker finds for it.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";

const ts = createRequire(path.join(process.argv[2], "package.json"))("typescript");
const { SyntaxKind: Kind, SymbolFlags: Flags } = ts;

const isAmbient = (node) => node.modifiers?.some(({ kind }) => kind === Kind.DeclareKeyword);
const isSuperclass = (node) =>
  ts.isExpressionWithTypeArguments(node) && (!ts.isHeritageClause(node.parent) || (node.parent.token === Kind.ExtendsKeyword && ts.isClassLike(node.parent.parent)));

// What leaves nothing behind when the program runs.
function isErased(node) {
  if (ts.isExportDeclaration(node)) return node.isTypeOnly || node.moduleSpecifier;
  return (
    (ts.isTypeNode(node) && !isSuperclass(node)) || isAmbient(node) || node.isTypeOnly ||
    ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node) || ts.isTypeParameterDeclaration(node) ||
    ts.isIndexSignatureDeclaration(node) || ts.isNamespaceExportDeclaration(node) || ts.isJsxClosingElement(node)
  );
}

const declaringKinds = new Set([
  Kind.VariableDeclaration, Kind.Parameter, Kind.BindingElement, Kind.FunctionDeclaration, Kind.FunctionExpression,
  Kind.ClassDeclaration, Kind.ClassExpression, Kind.EnumDeclaration, Kind.EnumMember, Kind.ModuleDeclaration,
  Kind.ImportClause, Kind.ImportSpecifier, Kind.NamespaceImport, Kind.ImportEqualsDeclaration,
]);
const declares = (name) => declaringKinds.has(name.parent.kind) && name.parent.name === name;

function isVariable(name) {
  const { parent } = name;
  if (ts.isExportSpecifier(parent)) return (parent.propertyName ?? parent.name) === name;
  if (ts.isJsxOpeningLikeElement(parent)) return !/^[a-z]|-/.test(name.text);
  if (name.text === "this" || name.text === "" || ts.isJsxNamespacedName(parent) || name.flags & ts.NodeFlags.NestedNamespace) return false;
  return declares(name) || ts.isShorthandPropertyAssignment(parent) || ![parent.name, parent.propertyName, parent.label, ts.isQualifiedName(parent) && parent.right].includes(name);
}

// A file is read alone and as TypeScript, in which assignments and comments declare nothing.
function check(file, text) {
  const fileName = /\.[jt]sx$/.test(file) ? "/file.tsx" : "/file.ts";
  const source = ts.createSourceFile(fileName, text, { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone }, true);
  source.externalModuleIndicator ??= true;
  const host = { ...ts.createCompilerHost({}), getSourceFile: () => source };
  const options = { noLib: true, noResolve: true, types: [], target: ts.ScriptTarget.Latest };
  return { source, checker: ts.createProgram([fileName], options, host).getTypeChecker() };
}

function resolve(file) {
  const text = fs.readFileSync(file, "utf8");
  const { source, checker } = check(file, text);
  const names = [];
  (function visit(node) {
    if (ts.isIdentifier(node) && isVariable(node)) names.push(node);
    if (!isErased(node)) ts.forEachChild(node, visit);
  })(source);

  // The reader counts bytes, and TypeScript UTF-16 code units.
  const offsets = new Map();
  let units = 0, bytes = 0;
  for (const name of names) {
    bytes += Buffer.byteLength(text.slice(units, (units = name.getStart(source))));
    offsets.set(name, bytes);
  }

  function declarationOf(name) {
    const meaning = Flags.Value | Flags.Namespace | Flags.Alias;
    const symbol = declares(name) && name.parent.kind !== Kind.Parameter
      ? name.parent.symbol
      : checker.resolveName(name.text, name, meaning, false);
    const all = [symbol, symbol?.declarations?.[0]?.localSymbol].flatMap((each) => each?.declarations ?? []);
    const found = all.map((declaration) => offsets.get(declaration.name)).filter((offset) => offset !== undefined);
    return found.length > 0 ? Math.min(...found) : -1;
  }
  return names.map((name) => [offsets.get(name), declarationOf(name)]);
}

for (const file of fs.readFileSync(0, "utf8").split("\n")) console.log(JSON.stringify(resolve(file)));
