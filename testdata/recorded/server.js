const { readFileSync } = require('node:fs');
const { createServer } = require('node:http');

const prices = { tea: 4, cup: '9' }; // @prices

function total(skus) {
  let sum = 0;
  for (const sku of skus) sum += prices[sku]; // @add
  return sum;
}

createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, 'http://localhost');
  if (pathname === '/total') {
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ currency: 'EUR', total: total(searchParams.getAll('sku')) }));
  } else {
    response.setHeader('content-type', pathname === '/cart.js' ? 'text/javascript' : 'text/html');
    response.end(readFileSync(pathname === '/cart.js' ? 'public/cart.js' : 'public/index.html'));
  }
}).listen(process.env.PORT, '127.0.0.1');
