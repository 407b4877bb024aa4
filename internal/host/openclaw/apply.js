// Runs inside OpenClaw, which supplies the agent's tools read, edit and write.

/**
 * @typedef {object} Plan See plan.go.
 * @property {string} path
 * @property {number} expires
 * @property {string} before
 * @property {Array<string | [number, number]>} pieces
 * @property {"edit" | "write"} tool
 * @property {boolean} bom
 * @property {number[] | null} ends
 * @property {string} after
 *
 * @typedef {object} Page
 * @property {string} kind
 * @property {string} content
 * @property {{kind: "line" | "cursor", offset: number, cursor?: number}} [continuation]
 */

/**
 * @param {Plan} plan
 * @returns {Promise<object>}
 */
async function apply(plan) {
  const { path } = plan;
  if (typeof read !== "function") throw new Error("lcmd: the agent may not use the read tool");
  if ((plan.tool === "edit" ? typeof edit : typeof write) !== "function") {
    throw new Error(`lcmd: the agent may not use the ${plan.tool} tool`);
  }
  const differs = new Error("lcmd: the agent sees other text, perhaps a sandbox's copy");
  const seen = await readAll(path);
  if (sha256(seen) !== plan.before) throw differs;

  const lines = splitLines(seen);
  let text = plan.pieces.map((piece) => (typeof piece === "string" ? piece : lines.slice(...piece).join(""))).join("");
  if (plan.ends) text = (plan.bom ? "\uFEFF" : "") + withEnds(text, plan.ends);
  if (sha256(text) !== plan.after) throw new Error("lcmd: the script could not build the exact text");

  // Hashing took time, and write replaces whatever it finds.
  if (plan.tool === "write" && (await readAll(path)) !== seen) throw differs;
  if (Date.now() > plan.expires) throw new Error("lcmd: the script started too late");
  try {
    // With the whole file as the old text, repeated lines are no ambiguity.
    if (plan.tool === "edit") await edit({ path, edits: [{ oldText: seen, newText: text }] });
    else await write({ path, content: text });
  } catch (error) {
    // Further lines quote the file, and would end up in OpenClaw's log.
    throw new Error(`lcmd: ${String(error?.message ?? error).split("\n")[0]}`);
  }
  return {};
}

/**
 * @param {string} path
 * @returns {Promise<string>}
 */
async function readAll(path) {
  let text = "";
  for (let offset = 1, cursor = 0; ; ) {
    /** @type {Page} */
    const page = await read({ path, offset, cursor, limit: 2000 });
    text += page.content;
    if (!page.continuation) return text;
    if (page.continuation.kind === "line") text += "\n";
    ({ offset, cursor = 0 } = page.continuation);
  }
}

/**
 * @param {string} text
 * @returns {string[]} The lines, each with its end.
 */
function splitLines(text) {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/**
 * @param {string} text
 * @param {number[]} ends
 * @returns {string}
 */
function withEnds(text, ends) {
  const lines = splitLines(text);
  let next = 0;
  return ends.map((count, i) => lines.slice(next, (next += count)).join("").replaceAll("\n", i % 2 ? "\r\n" : "\n")).join("");
}

/**
 * SHA-256 as in FIPS 180-4, because a script has no crypto.
 * @param {string} text
 * @returns {string} The hex digest of the text in UTF-8.
 */
function sha256(text) {
  /** @type {number[]} */
  const primes = [];
  for (let n = 2; primes.length < 64; n++) if (primes.every((p) => n % p)) primes.push(n);
  /** @type {(x: number) => number} */
  const fraction = (x) => (x % 1) * 2 ** 32;
  /** @type {(x: number, n: number) => number} */
  const rotate = (x, n) => (x >>> n) | (x << (32 - n));
  const k = Int32Array.from(primes, (p) => fraction(Math.cbrt(p)));
  const state = Int32Array.from(primes.slice(0, 8), (p) => fraction(Math.sqrt(p)));

  const bytes = unescape(encodeURIComponent(text)) + "\x80";
  const words = new Int32Array(Math.ceil((bytes.length + 8) / 64) * 16);
  for (let i = 0; i < bytes.length; i++) words[i >> 2] |= bytes.charCodeAt(i) << (24 - 8 * (i & 3));
  words[words.length - 1] = (bytes.length - 1) * 8;

  const w = new Int32Array(64);
  for (let block = 0; block < words.length; block += 16) {
    w.set(words.subarray(block, block + 16));
    for (let i = 16; i < 64; i++) {
      const x = w[i - 15], y = w[i - 2];
      w[i] = w[i - 16] + (rotate(x, 7) ^ rotate(x, 18) ^ (x >>> 3)) + w[i - 7] + (rotate(y, 17) ^ rotate(y, 19) ^ (y >>> 10));
    }
    let [a, b, c, d, e, f, g, h] = state;
    for (let i = 0; i < 64; i++) {
      const t1 = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + k[i] + w[i];
      const t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      h = g, g = f, f = e, e = (d + t1) | 0;
      d = c, c = b, b = a, a = (t1 + t2) | 0;
    }
    [a, b, c, d, e, f, g, h].forEach((word, i) => (state[i] += word));
  }
  return Array.from(state, (word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
}
