// Usage: node oracle.mjs TOOLS PROGRAMS
// Puts a call of at(line) before each statement of each program, and runs it unbuilt and in
// every build. At each call in a build it prints the frame as a line of JSON, with what the
// author's names are worth in the unbuilt run. It then reads a list of expressions to evaluate
// in that frame, and prints their values. A value is a text, or null if reading it throws.
import fs from "node:fs";
import { Session } from "node:inspector";
import path from "node:path";
import vm from "node:vm";
import { loadBuilds } from "./lower.mjs";

const [tools, programs] = process.argv.slice(2);
const { ts, builds } = loadBuilds(tools);

const send = (value) => fs.writeSync(1, JSON.stringify(value) + "\n");

function receive() {
  const chunk = Buffer.alloc(1 << 16);
  let line = "";
  while (!line.endsWith("\n")) line += chunk.toString("utf8", 0, fs.readSync(0, chunk) || process.exit(1));
  return JSON.parse(line);
}

// Describes a value by what no build changes.
function show(value, depth = 2) {
  if (typeof value === "function") return "function";
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "undefined";
  if (value === globalThis) return "globalThis";
  if (typeof value.next === "function") return "iterator";
  if (depth === 0) return "object";
  return `{${Object.keys(value).sort().map((key) => `${key}: ${show(value[key], depth - 1)}`).join(", ")}}`;
}

// What an author could ask for at a statement, according to TypeScript's checker.
function visibleAt(statement, checker) {
  const { Variable, Function, Class, Enum } = ts.SymbolFlags;
  const owner = ts.findAncestor(statement.parent, ts.isFunctionLike);
  const found = [];
  for (const { name, declarations: [declaration] = [] } of checker.getSymbolsInScope(statement, Variable | Function | Class | Enum)) {
    if (!declaration) continue;
    if (ts.isEnumDeclaration(declaration)) found.push(...declaration.members.map((member) => ({ text: `${name}.${member.name.text}` })));
    else found.push({ text: name, local: ts.findAncestor(declaration.parent, ts.isFunctionLike) === owner });
  }
  const receiver = ts.getThisContainer(statement, false, false);
  if (ts.isClassElement(receiver) || ts.isFunctionExpression(receiver)) found.push({ text: "this" });
  if (ts.isFunctionDeclaration(receiver)) found.push({ text: "arguments.length" });
  const type = ts.findAncestor(statement.parent, ts.isClassLike);
  for (const member of type?.members.filter(({ name }) => name && ts.isPrivateIdentifier(name)) ?? []) {
    const isStatic = ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Static;
    found.push({ text: `${isStatic ? type.name.text : "this"}.${member.name.text}` });
  }
  return found;
}

// Returns the program to build, the same as JavaScript, and one that reports its own values.
function prepare(text) {
  const source = ts.createSourceFile("/main.ts", text, ts.ScriptTarget.Latest, true);
  const host = { ...ts.createCompilerHost({}), getSourceFile: () => source };
  const checker = ts.createProgram(["/main.ts"], { noLib: true, types: [] }, host).getTypeChecker();
  const lines = text.split("\n"), plain = [...lines], stops = new Map();
  (function visit(node) {
    const { line, character } = source.getLineAndCharacterOfPosition(node.getStart());
    if (ts.isEnumDeclaration(node)) {
      plain[line] = ts.transpile(node.getText().replace(/^const /, "")).replace(/\s+/g, " ");
    } else if (node.parent?.statements?.includes(node) && !ts.isFunctionDeclaration(node) && character === lines[line].search(/\S/)) {
      const owner = ts.findAncestor(node, ts.isFunctionLike);
      const name = owner && (ts.isConstructorDeclaration(owner) ? owner.parent.name : ts.getNameOfDeclaration(owner));
      stops.set(line + 1, { names: visibleAt(node, checker), function: name?.text ?? "" });
    }
    ts.forEachChild(node, visit);
  })(source);
  const marked = (from, more) => from.map((code, i) => (stops.has(i + 1) ? code.replace(/^\s*/, `$&at(${i + 1}${more(stops.get(i + 1))}); `) : code)).join("\n");
  const readers = ({ names }) => `, [${names.map(({ text }) => `() => ${text}`)}]`;
  return { stops, typed: marked(lines, () => ""), unbuilt: marked(plain, () => ""), reporting: marked(plain, readers) };
}

const session = new Session();

// A session on its own thread answers before post returns.
function post(method, params) {
  let answer;
  session.post(method, params, (error, result) => (answer = error ?? result));
  return answer;
}

function evaluateAll({ callFrameId }, expressions) {
  const values = [];
  globalThis.oracle = { put: (value) => values.push(show(value)), miss: () => values.push(null) };
  const expression = expressions.map((code) => `try { oracle.put(${code}) } catch { oracle.miss() }`).join("\n");
  const { exceptionDetails } = post("Debugger.evaluateOnCallFrame", { callFrameId, expression, silent: true });
  if (exceptionDetails && expressions.length > 1) return expressions.flatMap((code) => evaluateAll({ callFrameId }, [code]));
  return exceptionDetails ? [null] : values;
}

const position = (location) => ({ line: location?.lineNumber, column: location?.columnNumber });

function describe({ type, object, startLocation, endLocation }) {
  const values = {};
  globalThis.oracle = (scope) => {
    for (const name of Object.keys(scope)) {
      try {
        values[name] = show(scope[name]);
      } catch {
        values[name] = null;
      }
    }
  };
  post("Runtime.callFunctionOn", { objectId: object.objectId, functionDeclaration: "function () { oracle(this) }" });
  return { type, start: position(startLocation), end: position(endLocation), values };
}

// Runs a program to its end. Unless it reports its own values, visit gets the frame at each stop.
async function run(code, visit) {
  let line, end, visiting, count = 0;
  globalThis.finish = (promise) => (end = promise);
  globalThis.at = (reached, readers) => {
    if (visiting) return; // in a getter that is being read
    [line, visiting] = [reached, true];
    if (readers) visit(line, readers);
    else debugger;
    visiting = false;
  };
  session.removeAllListeners("Debugger.paused");
  session.on("Debugger.paused", ({ params }) => visit(line, params.callFrames[1], count++));
  vm.compileFunction('"use strict";\n' + code, [], { lineOffset: -1 })();
  await end;
}

function attempt(read) {
  try {
    return show(read());
  } catch {
    return null;
  }
}

globalThis.keep = () => {};
globalThis.seed = (value) => value;

// Compilers run several times slower under a debugger, so all is built first.
const prepared = [];
for (const program of fs.readdirSync(programs)) {
  const forms = prepare(fs.readFileSync(path.join(programs, program), "utf8")), built = [];
  for (const [build, compile] of Object.entries(builds)) {
    try {
      const { code, map } = await compile(forms.typed);
      built.push({ build, program, code, map });
    } catch (error) {
      built.push({ build, program, refusal: error.message });
    }
  }
  prepared.push({ ...forms, built });
}

// A pause costs time for each frame and each variable around it, so the runs start from a fresh stack.
await new Promise(setImmediate);
session.connect();
post("Debugger.enable");
for (const { stops, unbuilt, reporting, built } of prepared) {
  const passes = [];
  await run(reporting, (line, readers) => {
    const stop = stops.get(line);
    passes.push({ line, function: stop.function, names: stop.names.map((name, i) => ({ ...name, truth: attempt(readers[i]) })) });
  });
  await run(unbuilt, (_line, frame, count) => {
    const { names } = passes[count];
    evaluateAll(frame, names.map(({ text }) => text)).forEach((value, i) => (names[i].unbuilt = value));
  });
  for (const script of built) {
    send({ script });
    if (script.refusal) continue;
    let reached = 0;
    await run(script.code, (line, frame, count) => {
      if (passes[count].line === line) reached++;
      const scopes = frame.scopeChain.filter(({ type }) => type !== "global" && type !== "script").map(describe);
      send({ stop: { ...passes[count], at: position(frame.location), functionName: frame.functionName, scopes } });
      send(evaluateAll(frame, receive()));
    });
    if (reached !== passes.length) throw new Error(`${script.program} takes another path in ${script.build}`);
  }
}
