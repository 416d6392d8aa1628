//! One contender's scores, summed over all pairs.

use clap::ValueEnum;
use serde::Serialize;

use super::Role;
use super::arena::FirstSide;
use super::score::{Outcome, Score};
use super::selection::Kind;
use crate::output::{grouped, name_of, or_dash};
use crate::summary::{Share, mean, quantile};

#[derive(Serialize)]
pub struct Totals {
    /// Those in which at least one file was told.
    conflicting_merges_told: Share,
    conflicting_files_told: Share,
    by_first_side: Vec<(FirstSide, Share)>,
    conflicting_merges_with_a_message: Share,
    clean_merges_called_conflicts: Share,
    clean_merges_with_a_message: Share,
    /// Of the clean merges with a file in common.
    overlaps_told: Share,
    conflicting_merges_refused: Share,
    clean_merges_refused: Share,
    refusals: ForAPair,
    messages: ForAPair,
    tokens: ForAPair,
    opening_tokens: ForAPair,
    longest_message_tokens: Option<u64>,
    repeats_refused: usize,
    hook_failures: usize,
}

#[derive(Serialize)]
struct ForAPair {
    mean: f64,
    most: f64,
    mean_if_conflicting: Option<f64>,
}

impl Totals {
    pub fn new(role: Role, pairs: &[Outcome]) -> Self {
        let scores = |is_chosen: &dyn Fn(&Outcome) -> bool| -> Vec<&Score> {
            pairs.iter().filter(|pair| is_chosen(pair)).map(|pair| &pair.scores[&role]).collect()
        };
        let (all, clean) = (scores(&|_| true), scores(&|pair| pair.kind.is_clean()));
        let conflicting = scores(&|pair| pair.kind == Kind::Conflict);
        let share =
            |scores: &[&Score], counts: fn(&Score) -> bool| scores.iter().copied().map(counts).collect();
        let files = |scores: &[&Score]| Share {
            count: scores.iter().map(|score| score.told.len()).sum(),
            of: scores.iter().map(|score| score.told.len() + score.misses.len()).sum(),
        };
        let for_a_pair = |measure: fn(&Score) -> f64| {
            let values = |scores: &[&Score]| Vec::from_iter(scores.iter().copied().map(measure));
            ForAPair {
                mean: mean(&values(&all)).unwrap_or_default(),
                most: quantile(&values(&all), 1.0).unwrap_or_default(),
                mean_if_conflicting: mean(&values(&conflicting)),
            }
        };
        let by_side = |&side: &FirstSide| (side, files(&scores(&|pair| pair.first_side == side)));
        Self {
            conflicting_merges_told: share(&conflicting, |score| !score.told.is_empty()),
            conflicting_files_told: files(&all),
            by_first_side: FirstSide::value_variants().iter().map(by_side).collect(),
            conflicting_merges_with_a_message: share(&conflicting, |score| score.names_other_branch),
            clean_merges_called_conflicts: share(&clean, |score| score.false_alarm.is_some()),
            clean_merges_with_a_message: share(&clean, |score| score.names_other_branch),
            overlaps_told: share(&scores(&|pair| pair.kind == Kind::Overlap), |score| score.tells_overlap),
            conflicting_merges_refused: share(&conflicting, |score| score.refusals > 0),
            clean_merges_refused: share(&clean, |score| score.refusals > 0),
            refusals: for_a_pair(|score| score.refusals as f64),
            messages: for_a_pair(|score| score.message_tokens.len() as f64),
            tokens: for_a_pair(|score| score.message_tokens.iter().sum::<u64>() as f64),
            opening_tokens: for_a_pair(|score| score.opening_tokens as f64),
            longest_message_tokens: all.iter().flat_map(|score| &score.message_tokens).copied().max(),
            repeats_refused: all.iter().map(|score| score.repeats_refused).sum(),
            hook_failures: all.iter().map(|score| score.failures.len()).sum(),
        }
    }

    /// Each measure's name and value.
    pub fn rows(&self) -> Vec<(String, String)> {
        let row = |name: &str, value: &dyn ToString| (name.to_owned(), value.to_string());
        let mut rows = vec![
            row("conflicting merges told", &self.conflicting_merges_told),
            row("conflicting files told", &self.conflicting_files_told),
        ];
        let by_side = self.by_first_side.iter();
        rows.extend(by_side.map(|(side, share)| row(&format!("  first side {}", name_of(side)), share)));
        rows.extend([
            row(
                "conflicting merges with any word of the other branch",
                &self.conflicting_merges_with_a_message,
            ),
            row("clean merges called a conflict", &self.clean_merges_called_conflicts),
            row("clean merges with any word of the other branch", &self.clean_merges_with_a_message),
            row("overlap told, of clean merges with a file in common", &self.overlaps_told),
            row("conflicting merges with a refusal", &self.conflicting_merges_refused),
            row("clean merges with a refusal", &self.clean_merges_refused),
        ]);
        for (name, values) in
            [("refusals", &self.refusals), ("messages", &self.messages), ("tokens", &self.tokens)]
        {
            let if_conflicting = or_dash(values.mean_if_conflicting, |mean| format!("{mean:.2}"));
            rows.extend([
                row(&format!("{name} a pair, mean"), &format!("{:.2}", values.mean)),
                row("  if it conflicts", &if_conflicting),
                row("  most", &grouped(values.most)),
            ]);
        }
        rows.extend([
            row("tokens at a pair's starts, mean", &grouped(self.opening_tokens.mean)),
            row("tokens in the longest message", &or_dash(self.longest_message_tokens, |it| it.to_string())),
            row("repeats refused", &self.repeats_refused),
            row("hooks that failed", &self.hook_failures),
        ]);
        rows
    }
}
