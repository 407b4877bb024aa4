// @ts-check
// Starts `lcmd mcp` through the official TypeScript client, lists its tools, makes
// the calls given as JSON in the first argument, and prints what came back.
import { createRequire } from "node:module";

const require = createRequire(`${process.env.TEST_MCP_CLIENT}/`);
/** @type {typeof import("@modelcontextprotocol/sdk/client/index.js")} */
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
/** @type {typeof import("@modelcontextprotocol/sdk/client/stdio.js")} */
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

/** @type {{name: string, arguments: Record<string, unknown>}[]} */
const calls = JSON.parse(process.argv[2]);
const env = /** @type {Record<string, string>} */ (process.env);

const client = new Client({ name: "lcmd-test", version: "1" });
await client.connect(new StdioClientTransport({ command: "lcmd", args: ["mcp", ...process.argv.slice(3)], env }));
const { tools } = await client.listTools();
const results = await Promise.all(calls.map((call) => client.callTool(call)));
await client.close();
console.log(JSON.stringify({ tools, results }));
