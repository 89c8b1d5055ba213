// Waits for a byte on standard input. Only then are lateOuter and lateInner compiled and run.
function lateInner(value) {
  for (let turn = 0; turn < 100000; turn++) {
    value = (Math.imul(value, Math.imul(value, value)) + 1) & 0xfffffff;
  }
  return value;
}

function lateOuter() {
  let value = 3;
  for (let round = 0; round < 500; round++) {
    value = lateInner(value);
  }
  return value;
}

console.log("ready");
require("fs").readSync(0, Buffer.alloc(1));
lateOuter();
