/*send shared*/
// Node starts a worker in another way for any debugger.
if (require('node:worker_threads').isMainThread) console.log(new Error().stack);
