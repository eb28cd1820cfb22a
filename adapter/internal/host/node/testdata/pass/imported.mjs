/*send imported*/
export const stack = console.log(new Error().stack);
