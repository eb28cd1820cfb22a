// Answers each line of input, [how, text], with a line that says what became of the text.
'use strict';

const vm = require('node:vm');

const session = new (require('node:inspector').Session)();
session.connect();

function ask(method, params) {
  let reply;
  session.post(method, params, (_, result) => (reply = result));
  return reply;
}

// Lists V8's stops in the script that was compiled last. With counting, each gets a breakpoint that counts its passes.
let scriptId;
session.on('Debugger.scriptParsed', ({ params }) => params.url.endsWith('program.js') && ({ scriptId } = params));
function stopsOf(text, counting) {
  const starts = [0, ...[...text.matchAll(/\r\n|[\n\r\u2028\u2029]/g)].map((end) => end.index + end[0].length)];
  const found = new Map();
  // V8 gives a thousand at a time.
  for (let line = 0, lines = 100; line < starts.length; line += lines) {
    const range = { start: { scriptId, lineNumber: line }, end: { scriptId, lineNumber: line + lines } };
    for (const location of ask('Debugger.getPossibleBreakpoints', range)?.locations ?? []) {
      const units = starts[location.lineNumber] + location.columnNumber;
      found.set(units, location);
    }
  }
  const isAscii = Buffer.byteLength(text) === text.length;
  return [...found].filter(([units]) => units < text.length).map(([units, location]) => {
    const at = isAscii ? units : Buffer.byteLength(text.slice(0, units));
    if (counting) ask('Debugger.setBreakpoint', { location, condition: `void pass(${at})` });
    return { at, type: location.type };
  });
}

async function judge(how, text) {
  if (how === 'module') return void new vm.SourceTextModule(text);
  const debugs = how === 'stops' || how === 'count';
  ask(debugs ? 'Debugger.enable' : 'Debugger.disable');
  const compiled = vm.compileFunction(text, ['__seen'], { filename: 'program.js' });
  const stops = debugs ? stopsOf(text, how === 'count') : [];
  if (how !== 'run' && how !== 'count') return { stops };
  const passes = {};
  globalThis.pass = (at) => (passes[at] = (passes[at] ?? 0) + 1);
  const outcomes = [];
  let lines = 0;
  const seen = {
    line: () => lines++,
    enter: () => 'entered',
    leave: (state, result, threw) => outcomes.push(`${state === 'entered' ? '' : '?'}${threw ? '!' : ''}${typeof result === 'function' ? 'function' : result}`),
  };
  const result = JSON.stringify(await compiled(seen));
  return { result, lines, stops, passes, outcomes: outcomes.join(' ') };
}

(async () => {
  let pending = '';
  for await (const chunk of process.stdin.setEncoding('utf8')) {
    const lines = (pending + chunk).split('\n');
    pending = lines.pop();
    for (const line of lines) {
      console.log(JSON.stringify((await judge(...JSON.parse(line)).catch((error) => ({ error: `${error}` }))) ?? {}));
    }
  }
})();
