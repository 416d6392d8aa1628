//! The models that play the agents.

mod anthropic;
mod http;
mod mock;
mod openai;
mod script;

use std::fmt;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::mock::Mock;
use super::conversation::{Conversation, Reply};
use super::plan::Plan;

pub trait Provider {
    /// The model's next turn. Fails with `ContextFull` if the conversation is too long for it.
    fn complete(&mut self, conversation: &Conversation) -> Result<Reply>;
}

/// Outgrowing the model's window is a way for an arm to fail, and no reason to stop the run.
#[derive(Debug)]
pub struct ContextFull;

impl fmt::Display for ContextFull {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the conversation is too long for the model")
    }
}

impl std::error::Error for ContextFull {}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ProviderName {
    /// A scripted agent that knows only what is in its context; needs no key
    Mock,
    /// The Messages API, with ANTHROPIC_API_KEY
    Anthropic,
    /// The Chat Completions API, with OPENAI_API_KEY; or any compatible --base-url
    Openai,
}

pub fn connect(plan: &Plan) -> Result<Box<dyn Provider>> {
    Ok(match plan.provider {
        ProviderName::Mock => Box::new(Mock::new(plan)),
        ProviderName::Anthropic => Box::new(anthropic::Anthropic::new(plan)?),
        ProviderName::Openai => Box::new(openai::OpenAi::new(plan)?),
    })
}

/// A count that a provider must report. Without it there is nothing to measure.
fn required_count(usage: &Value, name: &str) -> Result<u64> {
    optional_count(usage, name)
        .with_context(|| format!("the reply has no usage.{name}; use a server that reports usage"))
}

/// A count beyond 32 bits is no real one, and would overflow our sums.
fn optional_count(usage: &Value, name: &str) -> Option<u64> {
    usage[name].as_u64().filter(|&count| count <= u32::MAX.into())
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
