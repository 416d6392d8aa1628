//! Anthropic's Messages API.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::http::Endpoint;
use super::{Provider, optional_count, required_count, string};
use crate::compare::accounting::Category;
use crate::compare::conversation::{Conversation, Message, Part, Reply, Tool, ToolCall, ToolResult, joined};
use crate::compare::plan::Plan;

pub struct Anthropic {
    endpoint: Endpoint,
    plan: Plan,
}

impl Anthropic {
    pub fn new(plan: &Plan) -> Result<Self> {
        // The API's address is quoted both with and without its version.
        let base_url = plan.base_url.as_deref().map(|url| url.trim_end_matches("/v1"));
        let endpoint =
            Endpoint::new(base_url, "https://api.anthropic.com", "/v1/messages", "ANTHROPIC_API_KEY")?;
        let endpoint = endpoint.with_key_in("x-api-key", "").with_header("anthropic-version", "2023-06-01");
        Ok(Self { endpoint, plan: plan.clone() })
    }
}

impl Provider for Anthropic {
    fn complete(&mut self, conversation: &Conversation) -> Result<Reply> {
        let tool = |tool: &Tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema});
        let mut system: Vec<Value> = conversation.preamble.system.iter().map(text_block).collect();
        system.last_mut().into_iter().for_each(cache_up_to);
        let response = self.endpoint.post(&json!({
            "model": self.plan.model,
            "max_tokens": self.plan.max_output_tokens,
            "tools": conversation.preamble.tools.iter().map(tool).collect::<Value>(),
            "system": system,
            "messages": messages(conversation),
        }))?;
        reply(&response)
    }
}

fn text_block(part: &Part) -> Value {
    json!({"type": "text", "text": &*part.text})
}

/// Caching is opt-in here, and leaving it off would overstate what a transcript costs.
fn cache_up_to(block: &mut Value) {
    block["cache_control"] = json!({"type": "ephemeral"});
}

fn messages(conversation: &Conversation) -> Vec<Value> {
    let result_block = |result: &ToolResult| {
        let content = joined(&result.parts);
        json!({"type": "tool_result", "tool_use_id": result.call_id, "content": content, "is_error": result.is_error})
    };
    let mut messages = Vec::new();
    for (index, message) in conversation.messages.iter().enumerate() {
        let (role, mut blocks): (_, Vec<Value>) = match message {
            Message::User(parts) => ("user", parts.iter().map(text_block).collect()),
            Message::Assistant(reply, _) => {
                ("assistant", reply.verbatim.as_array().cloned().unwrap_or_default())
            }
            Message::Results(results) => ("user", results.iter().map(result_block).collect()),
        };
        if let Message::User(parts) = message
            && let Some(inherited) = parts.iter().rposition(|part| part.category == Category::ContentTransfer)
        {
            cache_up_to(&mut blocks[inherited]);
        }
        // The API refuses empty text and empty turns, though a model may produce either.
        blocks.retain(|block| block["text"].as_str().is_none_or(|text| !text.trim().is_empty()));
        if index + 1 == conversation.messages.len() {
            blocks.last_mut().into_iter().for_each(cache_up_to);
        }
        if !blocks.is_empty() {
            messages.push(json!({"role": role, "content": blocks}));
        }
    }
    messages
}

fn reply(response: &Value) -> Result<Reply> {
    let blocks = response["content"].as_array().context("the reply has no content; check --base-url")?;
    let of_type = |kind: &'static str| blocks.iter().filter(move |block| block["type"] == kind);
    let call = |block: &Value| ToolCall {
        id: string(&block["id"]),
        name: string(&block["name"]),
        arguments: block["input"].clone(),
    };
    // `input_tokens` leaves out what was written to the cache or read from it.
    let usage = &response["usage"];
    let [written, cached] = ["cache_creation_input_tokens", "cache_read_input_tokens"]
        .map(|name| optional_count(usage, name).unwrap_or(0));
    Ok(Reply {
        text: of_type("text").map(|block| string(&block["text"])).collect(),
        calls: of_type("tool_use").map(call).collect(),
        // Thinking blocks are signed, and have to go back as they came.
        verbatim: response["content"].clone(),
        is_truncated: matches!(
            response["stop_reason"].as_str(),
            Some("max_tokens" | "model_context_window_exceeded")
        ),
        input: required_count(usage, "input_tokens")? + written + cached,
        output: required_count(usage, "output_tokens")?,
        cached,
        reasoning: 0,
    })
}
