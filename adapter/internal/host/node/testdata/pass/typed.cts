const has: string = 'has types'; /*send typed*/
console.log(has);
