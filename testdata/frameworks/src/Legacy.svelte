<script>
  export let title = "old";
  let clicks = 0;
  $: twice = clicks * 2;
  function click() {
    clicks += 1;
    console.log(title, twice); // @click
  }
</script>

<button id="legacy" on:click={click}>{title} {twice}</button>
