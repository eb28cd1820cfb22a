// Runs a text as program.cjs: in the main realm, or in a vm context at an offset.
'use strict';

const fs = require('node:fs');
const vm = require('node:vm');

const { runtime, text, where } = JSON.parse(fs.readFileSync(0, 'utf8'));
const context = where === 'context' ? vm.createContext({ console }) : undefined;
if (runtime && !(vm.runInThisContext(runtime) && (!context || vm.runInContext(runtime, context)))) throw new Error('not disguised');
if (where === 'mapped') {
  // Node reads the maps of modules only.
  process.setSourceMapsEnabled(true);
  module._compile(text, '/program.cjs');
}
const offsets = context ? { lineOffset: 3, columnOffset: 7 } : {};
vm.compileFunction(text, ['require'], { filename: '/program.cjs', parsingContext: context, ...offsets })(require);
