// A bot in JavaScript, which takes as many cards as it can:
//     escoba match "program:run=node examples/bot.js" random --rounds 1
const lines = require("node:readline").createInterface({ input: process.stdin });
const size = (move) => move.split("+").length;

lines.on("line", (line) => {
  const moves = JSON.parse(line).legal_moves;
  console.log(moves.reduce((best, move) => (size(move) > size(best) ? move : best)));
});
