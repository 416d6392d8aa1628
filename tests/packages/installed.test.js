// Drives each installed package with an official MCP client. `scripts/test-packages` installs them.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { about, useEveryTool } from "../sdk/story.js";

const cwd = process.env.INSTALLED;
const launcher = `${cwd}/npm/bin/stigmergy-mcp`;
const memory = ["--db", ":memory:"];

async function connect(t, command, args) {
  const client = new Client(about, { versionNegotiation: { mode: "auto" } });
  t.after(() => client.close());
  await client.connect(new StdioClientTransport({ command, args, cwd, env: { UV_CACHE_DIR: `${cwd}/uv` } }));
  return client;
}

for (const [name, command, ...args] of [
  ["cargo, from a git URL", `${cwd}/git/bin/stigmergy-mcp`],
  ["cargo, from the packaged crate", `${cwd}/crate/bin/stigmergy-mcp`],
  ["pip", `${cwd}/pip/bin/stigmergy-mcp`],
  ["uvx", `${cwd}/pip/bin/uvx`, "--quiet", "--offline", "--from", process.env.WHEEL, "stigmergy-mcp"],
  ["npm", launcher],
]) {
  test(name, async (t) => useEveryTool(await connect(t, command, [...args, ...memory])));
}

test("the library without default features, in a program of its own", async (t) => {
  const client = await connect(t, `${cwd}/embed/bin/embed`, []);
  const reply = await client.callTool({ name: "sense_environment", arguments: { area: "Cargo.lock" } });
  assert.match(reply.content[0].text, /DANGER 1.00 by embed: Generated/);
});

test("the npm launcher passes on exit codes", () => {
  assert.equal(spawnSync(launcher, ["resolve", "nothing", ...memory], { cwd }).status, 1);
  assert.equal(spawnSync(launcher, ["no-such-command"], { cwd }).status, 2);
});

for (const signal of ["SIGINT", "SIGTERM"]) {
  test(`the npm launcher passes on ${signal}`, async () => {
    const server = spawn(launcher, memory, { cwd });
    server.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
    await once(server.stdout, "data");
    server.kill(signal);
    // The streams close only when the binary has gone too.
    assert.deepEqual(await once(server, "close"), [0, null]);
  });
}

test("init says how to get the native binary when PATH has only the launcher", () => {
  const repo = `${cwd}/repo`;
  spawnSync("git", ["init", "--quiet", repo]);
  const env = { HOME: cwd, PATH: `${cwd}/npm/bin:${process.env.PATH}` };
  const init = spawnSync(launcher, ["init", "--client", "claude"], { cwd: repo, env, encoding: "utf8" });
  assert.equal(init.status, 0);
  assert.match(init.stdout + init.stderr, /launcher/);
});
