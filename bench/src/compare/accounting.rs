//! The five categories of tokens, and how a provider's count is shared out among them.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    /// What one agent tells another: transcripts, summaries, notes and briefings.
    ContentTransfer,
    /// A server's tool definitions, questions to it, its confirmations, and edits that a hook refused.
    MechanismOverhead,
    /// Telling an agent how to share.
    CoordinationInstructions,
    /// The assignment, the file tools, the files and the agent's own work.
    TaskReasoning,
    SystemIdentity,
}

impl Category {
    pub const ALL: [Self; 5] = [
        Self::ContentTransfer,
        Self::MechanismOverhead,
        Self::CoordinationInstructions,
        Self::TaskReasoning,
        Self::SystemIdentity,
    ];
}

/// Tokens by category.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tokens {
    content_transfer: u64,
    mechanism_overhead: u64,
    coordination_instructions: u64,
    task_reasoning: u64,
    system_identity: u64,
}

impl Tokens {
    fn slot(&mut self, category: Category) -> &mut u64 {
        match category {
            Category::ContentTransfer => &mut self.content_transfer,
            Category::MechanismOverhead => &mut self.mechanism_overhead,
            Category::CoordinationInstructions => &mut self.coordination_instructions,
            Category::TaskReasoning => &mut self.task_reasoning,
            Category::SystemIdentity => &mut self.system_identity,
        }
    }

    pub fn get(mut self, category: Category) -> u64 {
        *self.slot(category)
    }

    pub fn total(self) -> u64 {
        Category::ALL.map(|category| self.get(category)).iter().sum()
    }

    pub fn inter_agent(self) -> u64 {
        self.content_transfer + self.mechanism_overhead + self.coordination_instructions
    }

    /// The same proportions, adding up to exactly `total`. Providers report no finer than a whole call.
    pub fn scaled_to(self, total: u64) -> Self {
        let whole = u128::from(self.total());
        if whole == 0 {
            // A reply with nothing to show for its tokens spent them on hidden reasoning.
            return Self { task_reasoning: total, ..Self::default() };
        }
        let exact = |category| u128::from(self.get(category)) * u128::from(total);
        let mut scaled: Self = Category::ALL.map(|c| (c, (exact(c) / whole) as u64)).into_iter().collect();
        let mut by_remainder = Category::ALL;
        by_remainder.sort_by_key(|&category| std::cmp::Reverse(exact(category) % whole));
        for category in by_remainder.into_iter().take((total - scaled.total()) as usize) {
            *scaled.slot(category) += 1;
        }
        scaled
    }
}

impl FromIterator<(Category, u64)> for Tokens {
    fn from_iter<I: IntoIterator<Item = (Category, u64)>>(counts: I) -> Self {
        let mut tokens = Self::default();
        for (category, count) in counts {
            *tokens.slot(category) += count;
        }
        tokens
    }
}

/// What some calls used. The categories add up to `input + output`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub calls: u64,
    pub input: u64,
    pub output: u64,
    /// The part of `input` that was read from the provider's cache.
    pub cached: u64,
    /// The part of `output` in replies that were cut off.
    pub truncated: u64,
    pub categories: Tokens,
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        for category in Category::ALL {
            *self.slot(category) += other.get(category);
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.input += other.input;
        self.output += other.output;
        self.cached += other.cached;
        self.truncated += other.truncated;
        self.categories += other.categories;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scaling_keeps_the_total_and_leaves_empty_categories_empty() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let tokens: Tokens =
                Category::ALL.map(|c| (c, rng.u64(..3) * rng.u64(..999))).into_iter().collect();
            let total = rng.u64(..5000);
            let scaled = tokens.scaled_to(total);
            assert_eq!(scaled.total(), total);
            assert_eq!(tokens.scaled_to(tokens.total()), tokens);
            assert!(tokens.inter_agent() > 0 || scaled.inter_agent() == 0);
        }
    }
}
