// Prints the coverage that V8 gives the program itself.
const session = new (require('node:inspector').Session)();
session.connect();
session.post('Profiler.enable');
session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
require('./shop.cjs');
setImmediate(() => {
  session.post('Profiler.takePreciseCoverage', (_, { result }) => {
    console.log(JSON.stringify(result.filter(({ url }) => url.endsWith('shop.cjs')).map(({ functions }) => functions)));
  });
});
