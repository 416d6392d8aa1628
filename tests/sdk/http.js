// The official TypeScript clients use the server that scripts/conformance starts.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { about, useEveryTool } from "./story.js";

const url = new URL(process.env.STIGMERGY_URL);
const options = { requestInit: { headers: { Authorization: `Bearer ${process.env.STIGMERGY_TOKEN}` } } };

test("the 1.x client, with a handshake", async (t) => {
  const client = new OldClient(about);
  t.after(() => client.close());
  await client.connect(new OldTransport(url, options));
  await useEveryTool(client);
});

test("the 2.x client, on 2026-07-28", async (t) => {
  const client = new Client(about, { versionNegotiation: { mode: "auto" } });
  t.after(() => client.close());
  await client.connect(new StreamableHTTPClientTransport(url, options));
  assert.equal(client.getNegotiatedProtocolVersion(), "2026-07-28");
  await useEveryTool(client);
});

test("a client without a token is refused", async () => {
  await assert.rejects(new OldClient(about).connect(new OldTransport(url)), { code: 401 });
});
