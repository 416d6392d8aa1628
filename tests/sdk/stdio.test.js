// The official TypeScript clients drive the binary, on an old revision and on the newest.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { about, useEveryTool } from "./story.js";

const server = { command: process.env.STIGMERGY_BINARY, args: ["--db", ":memory:"] };

test("the 1.x client, with a handshake", async (t) => {
  const client = new OldClient(about);
  t.after(() => client.close());
  await client.connect(new OldTransport(server));
  assert.equal(client.getServerVersion().name, "stigmergy-mcp");
  await useEveryTool(client);
});

test("the 2.x client, on 2026-07-28", async (t) => {
  const client = new Client(about, { versionNegotiation: { mode: "auto" } });
  t.after(() => client.close());
  await client.connect(new StdioClientTransport(server));
  assert.equal(client.getNegotiatedProtocolVersion(), "2026-07-28");
  await useEveryTool(client);
});
