// Each case prints what a program could notice if it had been rewritten wrongly.
/* eslint-disable prefer-const, no-fallthrough, no-var, no-redeclare, no-unassigned-vars -- The odd syntax is the point. */
'use strict'
const cases = [];
const show = (value) => cases.push(value)
const failure = (action) => { try { action() } catch (error) { show(`${error.message} ${/syntax.js:\d+:\d+/.exec(error.stack)}`) } }
const nothing = {}, list = [3, 1, 2]

failure(() => nothing.missing())
failure(() => nothing.a.b)
failure(() => list.map(String).missing())
failure(() => { const { a } = nothing.missing; return a })
failure(() => { for (const item of nothing) show(item) })
failure(() => [...nothing.missing])
failure(() => new nothing.Missing())
failure(() => { early = 1; let early; return early })

const named = () => {}, holder = { method() {}, arrow: () => {} }
let later
later = function () {}
holder.assigned = function () { return new Error().stack.split('\n')[1].replace(/\(.*\//, '(') }
show([named.name, later.name, holder.arrow.name, holder.assigned.name, holder.assigned(), `${holder.assigned}`, `${failure}`])

let reads = 0
const counted = { get value() { return ++reads }, get list() { reads++; return list } }
counted.list.push(counted.value)
const trapped = new Proxy({}, new Proxy({}, { get: (_, trap) => (...args) => (show(trap), Reflect[trap](...args)) }))
trapped.x = [trapped, counted, { toJSON: () => show('toJSON') }].length
class Reply extends Response { get status() { return ++reads } }
class Address extends URL { get href() { return ++reads } }
const lazy = { __esModule: true, get list() { return (reads++, list) } }, heir = Object.create(trapped), key = Object.assign(() => {}, { toString: () => (reads++, 'k') })
Array.of(new Reply(), new Address('a:b'), lazy.list, heir.x, nothing[key])
const { charCodeAt } = String.prototype
Reflect.set(String.prototype, 'charCodeAt', () => ++reads)
show('a'.concat('b'))
Reflect.set(String.prototype, 'charCodeAt', charCodeAt)
;[trapped.y, { set: Object.create({ set x(value) { show(value) } }).x }] = [1, { set: 2 }]
show(reads)

let a = 1, b = 2, i = 0
;[a, b] = [b, a]
;({ a, b = 5 } = { a: b })
list[i++] += list[i++]--
let node = { id: 1 }
const first = node
node.next = node = { id: 2 }
show([a, b, i, list, first, a >= b, a >>> 1, 2 ** -1, typeof undeclared, delete first.next, nothing?.a?.b.c, nothing.f?.(i++), i, (a ||= 7), (b &&= 0), (i ??= 1)])

outer: for (let x = 0; x < 3; x++) for (const y in { p: 1, q: 2 }) { if (x === 1) continue outer; else if (x === 2) break outer; show(x + y) }
do i--; while (i > 0) show(i)
switch (a) { case 0: show('zero'); default: show('default'); case 9: show('fell') }
show([1, 2].map((n) => () => n).map((f) => f()))
show(((strings, ...values) => strings.raw.join('|') + values)`a${a}b${b}`)
show((function () { try { return 1 } finally { show('finally') } })())
show((function (x) { var x; function inner() { return x } return [inner(), arguments.length, this] })(4, 5))

class Base { #items = []; static made = 0; static { Base.made = 10 } constructor(name) { this.name = name; Base.made++ } add(item) { this.#items.push(item); return this } get size() { return this.#items.length } static has(value) { return #items in value } }
class Derived extends Base { field = () => this.size; constructor() { const name = new.target.name; super(name) } add(item) { return super.add(item).add2?.() ?? this } }
show([new Derived().add(1).field(), Base.made, Base.has({}), new Derived().name])

function* numbers() { const got = yield 1; yield* [got, 3]; yield }
const steps = numbers()
show([steps.next(), steps.next(2), ...steps])

async function* ticks() { yield 1; yield await 2 }
async function task(name) { show(`${name} starts`); await null; show(`${name} goes on`); for await (const tick of ticks()) show(name + tick); return Promise.resolve(name) }
Promise.resolve().then(() => show('one')).then(() => show('two')).then(() => show('three'))
Promise.all([task('a'), task('b')]).then((names) => console.log(JSON.stringify([cases, names], null, 1)))
