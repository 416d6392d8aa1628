// A scripted model on loopback that speaks the clients' streaming formats.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const DONE = "Finished.";
const SUMMED_UP = "Some work was done.";
/** OpenCode 2 asks for the heading, Gemini CLI for the first tag and Claude Code for the second. */
const SUMMARY = `## Objective\n<state_snapshot><summary>${SUMMED_UP}</summary></state_snapshot>`;

/** A call with `fillsContext` makes the client compact. */
const tokensFor = (calls) => (calls.some((call) => call.fillsContext) ? 990_000 : 1);

function anthropic(calls, id, said) {
  const usage = { input_tokens: tokensFor(calls), output_tokens: 1 };
  const uses = calls.map((call) => [
    { type: "tool_use", id: call.id, name: call.name, input: {} },
    { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
  ]);
  const report = [
    { type: "text", text: "" },
    { type: "text_delta", text: said },
  ];
  return [
    {
      type: "message_start",
      message: { id, type: "message", role: "assistant", model: "scripted", content: [], usage },
    },
    ...(calls.length ? uses : [report]).flatMap(([block, delta], index) => [
      { type: "content_block_start", index, content_block: block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: calls.length ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

function responses(calls, id, said) {
  const uses = calls.map(({ id: call_id, input, ...tool }) =>
    typeof input === "string"
      ? { type: "custom_tool_call", call_id, ...tool, input }
      : { type: "function_call", call_id, ...tool, arguments: JSON.stringify(input) },
  );
  const report = { type: "message", id, role: "assistant", content: [{ type: "output_text", text: said }] };
  const usage = { input_tokens: tokensFor(calls), output_tokens: 1, total_tokens: tokensFor(calls) + 1 };
  return [
    { type: "response.created", response: { id } },
    ...(calls.length ? uses : [report]).map((item) => ({ type: "response.output_item.done", item })),
    { type: "response.completed", response: { id, usage } },
  ];
}

function chat(calls, id, said) {
  const tokens = tokensFor(calls);
  const usage = { prompt_tokens: tokens, completion_tokens: 1, total_tokens: tokens + 1 };
  const chunk = (choice) => ({ id, object: "chat.completion.chunk", choices: [{ index: 0, ...choice }] });
  const uses = calls.map((call, index) => ({
    index,
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: JSON.stringify(call.input) },
  }));
  return [
    chunk({ delta: { role: "assistant", ...(calls.length ? { tool_calls: uses } : { content: said }) } }),
    { ...chunk({ delta: {}, finish_reason: calls.length ? "tool_calls" : "stop" }), usage },
  ];
}

function gemini(calls, _id, said) {
  const uses = calls.map((call) => ({ functionCall: { name: call.name, args: call.input } }));
  const parts = calls.length ? uses : [{ text: said }];
  const usageMetadata = { promptTokenCount: tokensFor(calls) };
  return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }];
}

const FORMATS = [
  [/\/messages(\?|$)/, anthropic],
  [/\/responses$/, responses],
  [/\/chat\/completions$/, chat],
  [/:streamGenerateContent/, gemini],
];

/** Some clients offer their tools even then. They ask for it in one of the last two messages. */
function asksForSummary(body) {
  const { messages, input, contents, tools } = JSON.parse(body || "{}");
  const latest = JSON.stringify((messages ?? input ?? contents)?.slice(-2) ?? "");
  return /summar|state_snapshot/i.test(latest) && !(tools?.length && body.includes(SUMMED_UP));
}

/**
 * `script` is an async generator. It is started with the first request that offers tools, yields
 * a tool call or an array of them for one message, and gets the whole request that follows, as text.
 * When it yields nothing, returns or throws, the model ends its turn.
 *
 * Each of `teammates` is the script of a conversation that runs beside the main one, and whose
 * first message holds its key.
 */
export async function startModel(script, onEnd, teammates = {}) {
  const running = new Map();
  const outcome = { finished: false, error: undefined, sideRequests: 0 };
  let isFull = false;

  async function nextCalls(request) {
    const firstMessage = JSON.stringify(JSON.parse(request).messages?.[0] ?? "");
    const own = Object.entries(teammates).find(([key]) => firstMessage.includes(key))?.[1] ?? script;
    try {
      if (!running.has(own)) running.set(own, own(request));
      const { done, value } = await running.get(own).next(request);
      if (done && own === script) {
        outcome.finished = true;
        onEnd();
      }
      return value;
    } catch (error) {
      outcome.error = error;
      onEnd();
    }
  }

  const server = createServer(async (request, response) => {
    const body = await text(request);
    const format = FORMATS.find(([path]) => path.test(request.url))?.[1];
    const wantsSummary = isFull && asksForSummary(body);
    if (request.url.includes(":generateContent")) {
      outcome.sideRequests += 1;
      if (wantsSummary) return response.end(JSON.stringify(gemini([], "", SUMMARY)[0]));
    }
    if (!format) return response.writeHead(404).end("{}");
    // A request without tools is the client's own, such as one for a title.
    const given = JSON.parse(body).tools?.length && !wantsSummary ? await nextCalls(body) : undefined;
    const id = `message_${randomUUID().slice(0, 8)}`;
    const calls = [given ?? []].flat().map((call, index) => ({ ...call, id: `${id}_call_${index}` }));
    isFull ||= calls.some((call) => call.fillsContext);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of format(calls, id, wantsSummary ? SUMMARY : DONE)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, outcome, stop: () => server.close() };
}
