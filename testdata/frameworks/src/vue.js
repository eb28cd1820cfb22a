import { createApp, h } from "vue";
import List from "./List.vue";

createApp(() => h(List, { label: "figs", step: 3, spare: 8, other: "more" })).mount(document.body);
