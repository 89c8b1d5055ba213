// Interpreted and compiled code, built-ins, regular expressions and the collector.
function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

while (process.cpuUsage().user < 200e3) {
  const rows = Array.from({ length: 2000 }, (_, n) => ({ n, word: `w${(n * 7919) % 1009}` }));
  rows.sort((a, b) => (a.word < b.word ? -1 : 1));
  JSON.parse(JSON.stringify(rows).replace(/w(\d)/g, "$1"));
  fibonacci(25);
}
