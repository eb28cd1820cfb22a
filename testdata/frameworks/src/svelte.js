import { mount } from "svelte";
import Counter from "./Counter.svelte";
import Legacy from "./Legacy.svelte";

mount(Counter, { target: document.body, props: { label: "figs", step: 3, spare: 8, extra: 9 } });
mount(Legacy, { target: document.body });
