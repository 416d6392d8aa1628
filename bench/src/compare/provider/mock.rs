//! The provider around the scripted agent: it counts in o200k, cuts long replies, and has a perfect cache.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use anyhow::Result;

use super::{Provider, script};
use crate::compare::conversation::{Conversation, Reply, ToolCall, tally};
use crate::compare::plan::Plan;
use crate::tokens;

pub struct Mock {
    plan: Plan,
    prefixes_sent: HashSet<u64>,
    calls_made: usize,
}

impl Mock {
    pub fn new(plan: &Plan) -> Self {
        Self { plan: plan.clone(), prefixes_sent: HashSet::new(), calls_made: 0 }
    }

    /// The tokens of the longest start of the context that was sent before: the best any cache could do.
    fn cached(&mut self, conversation: &Conversation) -> u64 {
        let mut prefix = DefaultHasher::new();
        let mut cached = 0;
        for part in conversation.parts() {
            prefix.write_u64(part.digest);
            if !self.prefixes_sent.insert(prefix.finish()) {
                cached += part.tokens;
            }
        }
        cached
    }
}

impl Provider for Mock {
    fn complete(&mut self, conversation: &Conversation) -> Result<Reply> {
        let (text, wanted) = script::next_turn(&self.plan, conversation)?;
        let mut calls = Vec::new();
        for (name, arguments) in wanted {
            self.calls_made += 1;
            calls.push(ToolCall {
                id: format!("call_{}", self.calls_made),
                name: name.to_owned(),
                arguments,
            });
        }
        let output = tokens::count(&text) + calls.iter().map(|call| tokens::count(&call.text())).sum::<u64>();
        let (input, cached) = (tally(conversation.parts()).total(), self.cached(conversation));

        let limit = u64::from(self.plan.max_output_tokens);
        Ok(if output > limit {
            Reply { is_truncated: true, input, output: limit, cached, ..Reply::default() }
        } else {
            Reply { text, calls, input, output, cached, ..Reply::default() }
        })
    }
}
