<template>
  <p>{{ greeting.trim() }} {{ loud }}</p> <!-- @options -->
  <slot word="lent" />
</template>

<script>
export default {
  props: ["who"],
  data: () => ({ greeting: "hi", unused: 3 }),
  computed: { loud() { return this.greeting.toUpperCase(); } },
};
</script>
