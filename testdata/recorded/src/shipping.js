function zone(country) {
  if (country === 'NO' || country === 'SE') return 'near'; // @near
  return 'far';
}

function shipping(country, weight) {
  const quoted = Date.now();
  const base = zone(country) === 'near' ? 5 : 20;
  return { quoted, cost: base + weight };
}

module.exports = { shipping };
