const { seal, freeze } = Object;
const config = { sealed: { n: 1 }, frozen: { n: 1 }, copied: { n: 1 }, redefined: { n: 1 }, proxied: { n: 1 } };
seal(config.sealed).n = 2;
freeze(config.frozen).n = 2;
Object.create(null, Object.getOwnPropertyDescriptors(config.copied)).n = 2;
Object.defineProperty(config.redefined, "n", { value: 5 }); // @define
config.redefined.n = 6; // @assign
new Proxy(config.proxied, {}).n = 7; // @proxy
Reflect.set(config.proxied, "n", 8); // @reflect
console.log(config);
