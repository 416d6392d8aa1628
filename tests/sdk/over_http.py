"""The official Python client uses the server that scripts/conformance starts."""

import os
import unittest

from mcp import Client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client
from story import use_every_tool

HEADERS = {"Authorization": f"Bearer {os.environ['STIGMERGY_TOKEN']}"}


class Http(unittest.IsolatedAsyncioTestCase):
    async def check(self, revision, **options):
        async with create_mcp_http_client(headers=HEADERS) as http:
            transport = streamable_http_client(os.environ["STIGMERGY_URL"], http_client=http)
            async with Client(transport, **options) as client:
                self.assertEqual(client.protocol_version, revision)
                await use_every_tool(client)

    async def test_with_a_handshake(self):
        await self.check("2025-11-25", mode="legacy")

    async def test_on_the_newest_revision(self):
        await self.check("2026-07-28")
