import { proxy } from "svelte/internal/client";
import { reactive, ref, watchSyncEffect } from "vue";

const shop = reactive({ open: false, items: [{ name: "fig" }], prices: new Map() });
const user = ref({ name: "ann" });
const todos = proxy([{ done: false }]);

let runs = 0;
watchSyncEffect(() => (runs += shop.items.length + user.value.name.length));

shop.open = true; // @open
shop.items.push({ name: "yam" }); // @push
shop.items[1].name = "nut"; // @name
shop.prices.set("nut", 3); // @price

user.value = { name: "bo" }; // @user
user.value.name = "cy"; // @rename

todos[0].done = true; // @done
todos.push({ done: false }); // @todo
todos[1].done = true; // @later
delete todos[0].done; // @drop

console.log(runs, JSON.stringify([shop, user.value, todos]));
