// A scripted model on loopback that speaks the four clients' streaming formats.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const DONE = "Finished.";

function anthropic(call, id) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const [block, delta] = call
    ? [
        { type: "tool_use", id, name: call.name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: DONE },
      ];
  return [
    {
      type: "message_start",
      message: { id, type: "message", role: "assistant", model: "scripted", content: [], usage },
    },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

function responses(call, id) {
  let item = { type: "message", id, role: "assistant", content: [{ type: "output_text", text: DONE }] };
  if (typeof call?.input === "string") {
    item = { type: "custom_tool_call", call_id: id, ...call };
  } else if (call) {
    const { input, ...tool } = call;
    item = { type: "function_call", call_id: id, ...tool, arguments: JSON.stringify(input) };
  }
  return [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id } },
  ];
}

function chat(call, id) {
  const chunk = (choice) => ({ id, object: "chat.completion.chunk", choices: [{ index: 0, ...choice }] });
  const tool = call && { name: call.name, arguments: JSON.stringify(call.input) };
  const delta = call
    ? { tool_calls: [{ index: 0, id, type: "function", function: tool }] }
    : { content: DONE };
  return [
    chunk({ delta: { role: "assistant", ...delta } }),
    chunk({ delta: {}, finish_reason: call ? "tool_calls" : "stop" }),
  ];
}

function gemini(call) {
  const part = call ? { functionCall: { name: call.name, args: call.input } } : { text: DONE };
  return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
}

const FORMATS = [
  [/\/messages(\?|$)/, anthropic],
  [/\/responses$/, responses],
  [/\/chat\/completions$/, chat],
  [/:streamGenerateContent/, gemini],
];

/**
 * `script` is an async generator. It is started with the first request that offers tools, yields
 * tool calls, and gets for each the whole request that follows, as text. When it returns or throws,
 * the model ends its turn.
 */
export async function startModel(script) {
  let steps;
  let calls = 0;
  const outcome = { finished: false, error: undefined };

  async function nextCall(request) {
    try {
      const { done, value } = await (steps ??= script(request)).next(request);
      outcome.finished = done;
      return value;
    } catch (error) {
      outcome.error = error;
    }
  }

  const server = createServer(async (request, response) => {
    const body = await text(request);
    const format = FORMATS.find(([path]) => path.test(request.url))?.[1];
    if (!format) return response.writeHead(404).end("{}");
    // A request without tools is the client's own, such as one for a title.
    const call = JSON.parse(body).tools?.length ? await nextCall(body) : undefined;
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of format(call, `call_${++calls}`)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, outcome, stop: () => server.close() };
}
