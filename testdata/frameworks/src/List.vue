<script setup lang="ts">
import { computed, reactive, ref } from "vue";
import Options from "./Options.vue";

const { label, step = 1, unit: measure = "kg", spare } = defineProps<{ label: string; step?: number; unit?: string; spare?: number; other?: string }>();
const count = ref(2);
const doubled = computed(() => count.value * 2);
const items = reactive([{ id: 1, name: "fig" }, { id: 2, name: "yam" }]);
const hidden = ref("unseen");
let loose = ref(4);

function add(amount: number) {
  const before = count.value;
  count.value += amount * step; // @add
  console.log(before, label, measure, hidden.value);
}
</script>

<template>
  <button id="vue" @click="add(1)">
    {{ label.trim() }} {{ count }} {{ doubled }} {{ loose }} {{ other }} <!-- @head -->
  </button>
  <p v-for="(item, index) in items" :key="item.id" :title="String(count)">
    {{ item.name.toUpperCase() }} {{ index }} <!-- @row -->
  </p>
  <i v-for="{ id, name } in items" :key="id">
    {{ name.trim() }} <!-- @pair -->
  </i>
  <Options who="you" v-slot="{ word }">
    {{ word.trim() }} <!-- @slot -->
  </Options>
</template>
