//! The day's figures, as text.

use std::fmt;

use serde::Serialize;

use super::agents::{Agents, Shift};
use super::commands::{Commands, Disagreement};
use crate::output::{Table, or_dash};

#[derive(Serialize)]
pub struct Report {
    pub default_branch: String,
    pub remote_branches: usize,
    pub merged_branches: usize,
    pub worktrees: usize,
    pub commands: Option<Commands>,
    pub agents: Option<Agents>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { default_branch, remote_branches, merged_branches, worktrees, .. } = self;
        writeln!(
            f,
            "main at {default_branch:.12}, {remote_branches} remote branches ({merged_branches} merged), \
             {worktrees} linked worktrees"
        )?;
        self.commands.iter().try_for_each(|commands| write!(f, "\n{commands}"))?;
        self.agents.iter().try_for_each(|agents| write!(f, "\n{agents}"))
    }
}

impl fmt::Display for Commands {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let costs = [
            ("git merge-tree --stdin", Some(self.merge_tree)),
            ("conflicts, cold", Some(self.conflicts_cold)),
            ("conflicts, warm", Some(self.conflicts_warm)),
            ("conflicts --json, next", Some(self.conflicts_json)),
            ("status, first", Some(self.status_first)),
            ("status, warm", Some(self.status_warm)),
            ("conflicts, after a commit", self.conflicts_after_a_commit),
        ];
        let rows = costs.map(|(name, cost)| {
            vec![
                name.to_owned(),
                or_dash(cost, |cost| format!("{:.3}", cost.cpu_seconds)),
                or_dash(cost, |cost| format!("{:.3}", cost.cpu_seconds / self.merge_tree.cpu_seconds)),
                or_dash(cost, |cost| format!("{:.3}", cost.seconds)),
                or_dash(cost, |cost| cost.lines.to_string()),
            ]
        });
        writeln!(f, "{}", Table::new(&["command", ">CPU s", ">times git", ">s", ">lines"], rows))?;

        let accuracy = &self.accuracy;
        writeln!(f, "merged branches listed: {}", accuracy.merged_listed)?;
        accuracy.merged_listed_names.chunks(6).try_for_each(|names| writeln!(f, "  {}", names.join(" ")))?;
        writeln!(f, "unlanded branches hidden: {}", accuracy.unlanded_hidden)?;
        accuracy
            .unlanded_hidden_names
            .iter()
            .try_for_each(|(name, fate)| writeln!(f, "  {name} ({fate})"))?;
        writeln!(f, "disagreements with git about main: {}", accuracy.disagreements)?;
        for Disagreement { branch, git, stigmergy } in &accuracy.disagreeing {
            writeln!(f, "  {branch}: git {git:?}, stigmergy {stigmergy:?}")?;
        }
        accuracy.incomplete.iter().try_for_each(|why| writeln!(f, "incomplete: {why}"))
    }
}

impl fmt::Display for Agents {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shifts = [("cold", &self.cold), ("warm", &self.warm)];
        let mut rows = Vec::new();
        for (state, shift) in shifts {
            for (name, timing) in [
                ("any", shift.any_hook),
                ("before an edit", shift.before_an_edit),
                ("after an edit", shift.after_an_edit),
                ("start", shift.start),
            ] {
                let Some(timing) = timing else { continue };
                rows.push(vec![
                    format!("{name}, {state}"),
                    timing.hooks.to_string(),
                    format!("{:.1}", timing.median_ms),
                    or_dash(self.version_ms, |version| format!("{:.1}", timing.median_ms / version)),
                    format!("{:.1}", timing.median_cpu_ms),
                    format!("{:.0}", timing.worst_ms),
                ]);
            }
        }
        let headings = ["hook", ">runs", ">median ms", ">times --version", ">CPU ms", ">worst ms"];
        writeln!(f, "{}", Table::new(&headings, rows))?;
        writeln!(f, "--version: {} ms", or_dash(self.version_ms, |time| format!("{time:.2}")))?;
        for (state, Shift { told_time_ran_out, messages, refusals, background_cpu_seconds, failures, .. }) in
            shifts
        {
            writeln!(
                f,
                "{state}: {told_time_ran_out} told that time ran out; {messages} messages, {refusals} refusals, \
                 {background_cpu_seconds:.2} s of CPU in the background"
            )?;
            failures.iter().try_for_each(|failure| writeln!(f, "  a hook failed: {failure}"))?;
        }
        Ok(())
    }
}
