<script lang="ts">
  import { writable } from "svelte/store";
  import { Tally, shared } from "./tally.svelte.js";

  let { label, step = 1, unit: measure = "kg", spare, onDone, ...rest } = $props();
  let count = $state(2);
  let items = $state([{ id: 1, name: "fig" }, { id: 2, name: "yam" }]);
  let raw = $state.raw({ deep: 1 });
  let doubled = $derived(count * 2);
  let { length: size } = $derived(items);
  const fixed = 7;
  const theme = writable("dark");
  const tally = new Tally(); // @ready

  function add(amount: number) {
    const before = count;
    count += amount * step; // @add
    raw = { deep: count };
    tally.bump(); // @added
    onDone?.(before, label, measure, $theme, rest, fixed, shared.total, doubled);
  }

  $effect(() => {
    globalThis.effects = (globalThis.effects ?? 0) + 1; // @effect
  });
  $effect(() => {
    document.title = String(count);
    return () => {
      console.debug(count); // @teardown
    };
  });
</script>

<button id="svelte" onclick={() => add(1)}>{label}: {count} {doubled} {size} {raw.deep}</button>
{#each items as item, index (item.id)}
  {@const loud = item.name.toUpperCase()}
  <p>{index} {item.name} {loud}</p> <!-- @row -->
{/each}
{#each items as { id, name }}
  <i>{id + name}</i> <!-- @pair -->
{/each}
{#if count > 0}
  {@const { deep } = raw}
  <u>{String(deep)}</u> <!-- @part -->
{/if}
{#await Promise.resolve("late") then word}
  <s>{word.trim()}</s> <!-- @late -->
{/await}
{#snippet badge(text)}
  <b>{text.trim()}</b> <!-- @badge -->
{/snippet}
{@render badge("new")}
