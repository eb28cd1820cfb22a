/* global $state, $derived */
export const shared = $state({ total: 5 });
let bumps = $state(0);

export class Tally {
  #secret = $state(10);
  open = $state(20);
  #sum = $derived(this.#secret + this.open);

  bump() {
    bumps++;
    this.#secret += 1;
    return this.#sum + bumps; // @bump
  }
}
