// Answers each line of input, [how, text], with a line that says what became of the text.
'use strict';

const vm = require('node:vm');

async function judge(how, text) {
  if (how === 'module') return void new vm.SourceTextModule(text);
  const compiled = vm.compileFunction(text, ['__seen'], { filename: 'program.js' });
  if (how !== 'run') return undefined;
  const outcomes = [];
  let lines = 0;
  const seen = {
    line: () => lines++,
    enter: () => 'entered',
    leave: (state, result, threw) => outcomes.push(`${state === 'entered' ? '' : '?'}${threw ? '!' : ''}${typeof result === 'function' ? 'function' : result}`),
  };
  const result = JSON.stringify(await compiled(seen));
  return { result, lines, outcomes: outcomes.join(' ') };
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
