"""The official Python client drives the binary, on an old revision and on the newest."""

import os
import unittest

from mcp import Client, StdioServerParameters
from story import use_every_tool

SERVER = StdioServerParameters(command=os.environ["STIGMERGY_BINARY"], args=["--db", ":memory:"])


class Stdio(unittest.IsolatedAsyncioTestCase):
    async def test_with_a_handshake(self):
        async with Client(SERVER, mode="legacy") as client:
            self.assertEqual(client.protocol_version, "2025-11-25")
            await use_every_tool(client)

    async def test_on_the_newest_revision(self):
        async with Client(SERVER) as client:
            self.assertEqual(client.protocol_version, "2026-07-28")
            await use_every_tool(client)
