import json


async def use_every_tool(client):
    async def call(tool, **arguments):
        return json.loads((await client.call_tool(tool, arguments)).content[0].text)

    assert len((await client.list_tools()).tools) == 5
    trace = await call("deposit_trace", area="src/a.rs", action="Races", agent_id="a", trace_type="danger")
    assert (await call("sense_environment", area="src/b.rs"))[0]["id"] == trace["id"]
    assert (await call("reinforce_trace", trace_id=trace["id"], delta=0.25))["intensity"] == 0.75
    assert (await call("get_gradient", area="src/"))["by_type"]["danger"][0]["id"] == trace["id"]
    assert (await call("claim_area", area="src/", agent_id="a"))["granted"]
    # Over HTTP the next client shares this store.
    await call("reinforce_trace", trace_id=trace["id"], delta=-1)
    assert (await client.call_tool("sense_environment", {"area": ""})).is_error
