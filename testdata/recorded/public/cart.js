function show(amount) {
  document.querySelector('output').textContent = amount; // @show
}

async function checkOut() {
  const response = await fetch('/total?sku=tea&sku=cup');
  const bill = await response.json();
  show(bill.total);
}

document.querySelector('button').addEventListener('click', checkOut);
