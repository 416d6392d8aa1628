//! What `check` has found, as sentences, as JSON and as GitHub's annotations.

use serde_json::{Value, json};

use super::trial::{Failing, RunResult};
use crate::{
    advice::words::report::{describe, first_file, listed},
    base::text::{counted, is_invisible, one_line},
    cli::{
        branches::{self, ReportedFinding},
        output::{GREEN, RED, YELLOW, joined, paint},
    },
    forecast::{Finding, MergeNote},
    git::{BranchName, RepoPath},
};

#[derive(Default)]
pub(super) struct Report {
    /// There are none if the check could not begin.
    pub(super) revisions: Vec<BranchName>,
    pub(super) target: BranchName,
    pub(super) findings: Vec<Finding>,
    /// These are in the commits, and no longer in the worktrees.
    pub(super) mended_on_disk: Vec<Finding>,
    pub(super) merge_notes: Vec<MergeNote>,
    pub(super) run: Option<RunResult>,
    pub(super) omissions: Vec<String>,
}

impl Report {
    pub(super) fn has_fault(&self) -> bool {
        self.all_findings().iter().any(|finding| finding.fails)
    }

    pub(super) fn as_json(&self) -> Value {
        let is_ok = !self.has_fault() && self.omissions.is_empty();
        let mut result =
            json!({ "ok": is_ok, "findings": self.all_findings(), "merge_notes": self.merge_notes });
        if let Some(RunResult { clone, merged, stopped, failing }) = &self.run {
            let left_out = Vec::from_iter(stopped.iter().map(|(name, _)| name));
            let clone = clone.to_string_lossy();
            result["run"] = json!({ "passed": failing.is_none(), "merged": merged, "left_out": left_out, "clone": clone });
        }
        if !self.omissions.is_empty() {
            result["incomplete"] = json!(self.omissions);
        }
        result
    }

    pub(super) fn text(&self) -> String {
        let findings = self.all_findings();
        let width = findings.iter().map(|finding| finding.kind.len()).max().unwrap_or(0);
        let line = |finding: &ReportedFinding<'_>| {
            let kind = paint(if finding.fails { RED } else { YELLOW }, format!("{:<width$}", finding.kind));
            format!("{kind}  {}", finding.detail)
        };
        let colour = if self.has_fault() || !self.omissions.is_empty() { RED } else { GREEN };
        let ending = joined([self.passed_run(), paint(colour, self.verdict())], "\n");
        joined(
            [joined(findings.iter().map(line), "\n"), branches::merge_notes_text(&self.merge_notes), ending],
            "\n\n",
        )
    }

    /// Every line is a workflow command, so that nobody's text can be taken for one.
    pub(super) fn annotations(&self) -> String {
        let mut lines = Vec::new();
        for finding in self.all_findings() {
            let file = finding.path.map(|path| ("file", path.to_string()));
            let line = finding.line.map(|line| ("line", line.to_string()));
            let properties = [file, line, Some(("title", finding.kind.to_owned()))].into_iter().flatten();
            lines.push(annotation(
                if finding.fails { "error" } else { "warning" },
                properties,
                &finding.detail,
            ));
        }
        let titled =
            |level, title: &str, message: &str| annotation(level, [("title", title.to_owned())], message);
        for note in &self.merge_notes {
            let message = format!("{} {}", branches::merge_note_heading(note), &*note.text);
            lines.push(titled("notice", "Merge note", &message));
        }
        lines.extend(self.omissions.iter().map(|omission| titled("error", "Not checked", omission)));
        if !self.has_fault() && self.omissions.is_empty() {
            lines.push(joined([self.passed_run(), self.verdict()], " "));
        }
        lines.join("\n")
    }

    /// Those that fail the check come first.
    fn all_findings(&self) -> Vec<ReportedFinding<'_>> {
        let mut all = Vec::from_iter(self.findings.iter().map(ReportedFinding::of));
        all.extend(self.mended_on_disk.iter().map(|finding| ReportedFinding {
            detail: format!("{} That is mended in the worktree, but not yet committed.", describe(finding)),
            ..ReportedFinding::of(finding)
        }));
        if let Some(run) = &self.run {
            all.extend(run.stopped.iter().filter_map(|(name, files)| self.unforeseen_stop(name, files)));
            all.extend(run.failing.as_ref().map(|failing| self.failed_run(failing)));
        }
        all.sort_by_key(|finding| !finding.fails);
        all
    }

    /// Two merges together can make git stop where neither does alone, and the forecast compares only pairs.
    fn unforeseen_stop<'a>(
        &'a self,
        name: &'a BranchName,
        files: &'a [RepoPath],
    ) -> Option<ReportedFinding<'a>> {
        let is_foreseen =
            |it: &Finding| it.conflict().is_some() && [&it.ours.name, &it.theirs.name].contains(&name);
        (!self.findings.iter().any(is_foreseen)).then(|| ReportedFinding {
            kind: "content",
            path: files.first(),
            between: vec![name, &self.target],
            detail: format!("git stopped when it merged {}, in {}.", one_line(name), first_file(files)),
            line: None,
            fails: true,
        })
    }

    fn failed_run<'a>(&'a self, Failing { culprits, status }: &'a Failing) -> ReportedFinding<'a> {
        let (target, names) = (one_line(&self.target), names(culprits));
        let cause = match culprits.len() {
            0 => format!("on {target} alone, so it cannot tell whether the others work"),
            1 => format!("once {names} is merged into {target}"),
            _ => format!("once {names} are merged together"),
        };
        let between = if culprits.is_empty() { vec![&self.target] } else { culprits.iter().collect() };
        let detail = format!("The command fails ({status}) {cause}.");
        ReportedFinding { kind: "run", path: None, between, detail, line: None, fails: true }
    }

    /// What the run has shown, if it passed.
    fn passed_run(&self) -> String {
        let Some(RunResult { merged, stopped, failing: None, .. }) = &self.run else { return String::new() };
        let with =
            if merged.is_empty() { "alone".to_owned() } else { format!("with {} merged", names(merged)) };
        let left_out = match names(stopped.iter().map(|(name, _)| name)) {
            left_out if left_out.is_empty() => left_out,
            left_out => format!(" It ran without {left_out}, at which git stopped."),
        };
        format!("The command passes on {} {with}.{left_out}", one_line(&self.target))
    }

    fn verdict(&self) -> String {
        let (subject, target) = (names(&self.revisions), one_line(&self.target));
        let faults = self.all_findings().iter().filter(|finding| finding.fails).count();
        match faults {
            0 if !self.omissions.is_empty() => format!("{subject} could not be checked in full."),
            0 if self.revisions == [self.target.clone()] => {
                format!("{target} is the default branch, so its commits were compared with nothing.")
            }
            0 if self.revisions.len() > 1 => format!("{subject} can land on {target}, in that order."),
            0 => format!("{subject} can land on {target}."),
            _ => format!(
                "{subject} cannot land on {target} yet: {} to mend.",
                counted(faults as u64, "finding")
            ),
        }
    }
}

pub(super) fn names<'a>(names: impl IntoIterator<Item = &'a BranchName>) -> String {
    listed(names.into_iter().map(|name| one_line(name)))
}

/// `::error file=a.rs,line=3,title=use::MESSAGE`
fn annotation(
    level: &str,
    properties: impl IntoIterator<Item = (&'static str, String)>,
    message: &str,
) -> String {
    let escaped = |text: &str| text.replace(is_invisible, " ").replace('%', "%25");
    let property = |(name, value): (&str, String)| {
        format!("{name}={}", escaped(&value).replace(':', "%3A").replace(',', "%2C"))
    };
    format!("::{level} {}::{}", joined(properties.into_iter().map(property), ","), escaped(message))
}
