export const load = (url, context, next) =>
  url.endsWith('hooked.cjs') ? { format: 'commonjs', source: `/*${'send'} hooked*/`, shortCircuit: true } : next(url, context);
