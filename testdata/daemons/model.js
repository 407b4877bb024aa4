// A `command` model that does what OpenClaw's command does and a sandbox may
// forbid: compile code, list the network, and start a child. It answers only
// if it is confined, so that a unit whose hardening is ignored cannot pass.
const fs = require("node:fs");

/** @type {string} */
const prompt = fs.readFileSync(0, "utf8");
/** @type {string} */
const status = require("node:child_process").execFileSync("cat", ["/proc/self/status"], { encoding: "utf8" });
require("node:os").networkInterfaces();
new WebAssembly.Module(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0));
if (!/NoNewPrivs:\s1\nSeccomp:\s2/.test(status) || require("node:os").getPriority() !== 10) {
  throw new Error("not confined");
}
console.log(prompt.includes('"findings"') ? '{"findings": []}' : "The owner and the agent went through the services one after another and settled on a plan for each.");
