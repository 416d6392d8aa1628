import assert from "node:assert/strict";

export const about = { name: "test", version: "1" };

export async function useEveryTool(client) {
  const call = async (name, args) =>
    JSON.parse((await client.callTool({ name, arguments: args })).content[0].text);
  assert.equal((await client.listTools()).tools.length, 5);

  const note = { area: "src/a.rs", action: "Races", agent_id: "a", trace_type: "danger" };
  const { id } = await call("deposit_trace", note);
  assert.equal((await call("sense_environment", { area: "src/b.rs" }))[0].id, id);
  assert.equal((await call("reinforce_trace", { trace_id: id, delta: 0.25 })).intensity, 0.75);
  assert.equal((await call("get_gradient", { area: "src/" })).by_type.danger[0].id, id);
  assert.equal((await call("claim_area", { area: "src/", agent_id: "a" })).granted, true);

  // Over HTTP the next client shares this store.
  await call("reinforce_trace", { trace_id: id, delta: -1 });

  const refused = await client.callTool({ name: "sense_environment", arguments: { area: "" } });
  assert.equal(refused.isError, true);
}
