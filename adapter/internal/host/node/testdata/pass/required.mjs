/*send required*/
export const stack = console.log(new Error().stack);
