//! Prints each finding when it begins and when it ends, and each branch that lands.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::{
    Line,
    look::{Look, WaitingBranch},
    row,
};
use crate::{
    advice::words::report,
    base::{
        text::{counted, excerpt, one_line},
        time,
    },
    cli::{
        conflicts::is_conflict,
        context::Context,
        failure::Outcome,
        output,
        output::{DIM, GREEN, RED, YELLOW, joined},
    },
    forecast::{Detail, Finding},
    git::{BranchName, RepoPath},
};

/// What stays the same about a finding while its lines move.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct FindingKey {
    path: RepoPath,
    /// Its kind, with the name of a definition where one file can have several findings of that kind.
    matter: String,
    between: BTreeSet<BranchName>,
}

struct PrintedFinding {
    finding: Finding,
    /// Whether the last look missed it.
    was_missed: bool,
    /// Whether one of its branches has landed since it was last found.
    has_landed: bool,
}

#[derive(Default)]
pub(super) struct PrintedFindings {
    standing: BTreeMap<FindingKey, PrintedFinding>,
    /// The quiet files that have had their line, for as long as they have a conflict.
    quiet_files: BTreeSet<RepoPath>,
    omissions: Vec<String>,
}

impl FindingKey {
    fn of(finding: &Finding) -> Self {
        let matter = match &finding.detail {
            Detail::Conflict(_) => "conflict".to_owned(),
            Detail::Use(broken) => format!("use {}", broken.name),
            Detail::Duplicate(twins) | Detail::Copy(twins) => {
                format!("{} {}", finding.kind_name(), twins.names[0])
            }
            _ => finding.kind_name().to_owned(),
        };
        let between = BTreeSet::from([finding.ours.name.clone(), finding.theirs.name.clone()]);
        Self { path: finding.path.clone(), matter, between }
    }
}

impl PrintedFindings {
    pub(super) fn update(&mut self, context: &Context, look: &Look) -> Outcome {
        look.omissions.iter().filter(|it| !self.omissions.contains(it)).for_each(|it| output::notice(it));
        self.omissions.clone_from(&look.omissions);
        for branch in &look.landings {
            show_landing(context, branch)?;
            let its_findings = self.standing.iter_mut().filter(|(key, _)| key.between.contains(&branch.name));
            its_findings.for_each(|(_, printed)| printed.has_landed = true);
        }
        let mut found = BTreeSet::new();
        for finding in &look.findings {
            let printed = PrintedFinding { finding: finding.clone(), was_missed: false, has_landed: false };
            if self.standing.insert(FindingKey::of(finding), printed).is_none() {
                show(context, finding, false, || beginning(finding, look))?;
            }
            found.insert(FindingKey::of(finding));
        }
        for printed in self.take_ended(&found, look.is_whole) {
            show(context, &printed.finding, true, || ending(&printed, look))?;
        }
        self.fold_quiet_files(context)
    }

    /// A look can fall in the middle of a commit or a merge, so a finding has ended only when two whole looks in
    /// a row miss it.
    fn take_ended(&mut self, found: &BTreeSet<FindingKey>, is_whole: bool) -> Vec<PrintedFinding> {
        let has_ended = |key: &FindingKey, printed: &mut PrintedFinding| {
            let is_missed = is_whole && !found.contains(key);
            std::mem::replace(&mut printed.was_missed, is_missed) && is_missed
        };
        self.standing.extract_if(.., has_ended).map(|(_, printed)| printed).collect()
    }

    /// Every pair of branches conflicts in a changelog, so a person gets one line when the first pair does.
    fn fold_quiet_files(&mut self, context: &Context) -> Outcome {
        let quiet = Vec::from_iter(self.standing.values().map(|it| &it.finding).filter(|it| is_folded(it)));
        let files = BTreeSet::from_iter(quiet.iter().map(|finding| finding.path.clone()));
        let earlier = std::mem::replace(&mut self.quiet_files, files);
        let new = Vec::from_iter(quiet.into_iter().filter(|finding| !earlier.contains(&finding.path)));
        if context.json || new.is_empty() {
            return Ok(());
        }
        let files = report::listed(self.quiet_files.difference(&earlier).map(|path| excerpt(path, 60)));
        let says = format!("{}; further ones there are not shown", counted(new.len() as u64, "conflict"));
        output::print(row(time::now(), (DIM, "quiet"), &files, "", &says))
    }
}

fn is_folded(finding: &Finding) -> bool {
    finding.is_quiet && finding.conflict().is_some()
}

/// JSON has a line for every finding. A person is spared quiet files, and the end of what was no fault.
fn show(context: &Context, finding: &Finding, has_ended: bool, text: impl FnOnce() -> String) -> Outcome {
    if !context.json && (is_folded(finding) || (has_ended && !finding.is_fault())) {
        return Ok(());
    }
    let span = finding.conflict().and_then(|conflict| conflict.regions.first()?.spans);
    let mut fields = json!({
        "area": finding.path,
        "agent_id": "",
        "between": [finding.ours.name, finding.theirs.name],
        "kind": finding.kind_name(),
        "from": finding.line(),
        "to": span.map(|[ours, _]| ours.to).or(finding.line()),
        "ended": has_ended,
    });
    if !is_conflict(finding) {
        fields["detail"] = report::describe(finding).into();
    }
    let mark = if is_conflict(finding) { "conflict" } else { "finding" };
    context.show(&Line { mark, fields, branch: &finding.ours.name }, text)
}

fn beginning(finding: &Finding, look: &Look) -> String {
    let place =
        finding.line().map_or_else(|| finding.path.to_string(), |line| format!("{}:{line}", finding.path));
    let named = [&finding.ours.name, &finding.theirs.name].map(|name| match look.intents.get(name) {
        Some(intent) => format!("{name} ({})", excerpt(intent, 60)),
        None => name.to_string(),
    });
    let (label, says) = match finding.conflict() {
        Some(_) => ("conflict", joined([finding.kind_name().to_owned(), report::gist(finding)], " ")),
        None => (finding.kind_name(), report::describe(finding)),
    };
    let colour = if finding.is_fault() { RED } else { YELLOW };
    row(time::now(), (colour, label), &place, &one_line(&named.join(" and ")), &says)
}

/// A finding also ends when a branch lands, which is no all-clear.
fn ending(PrintedFinding { finding, has_landed, .. }: &PrintedFinding, look: &Look) -> String {
    let key = FindingKey::of(finding);
    let is_successor = |other: &&Finding| {
        let other = FindingKey::of(other);
        other.path == key.path && other.matter == key.matter && !other.between.is_disjoint(&key.between)
    };
    let kind = finding.kind_name();
    let (label, says) = match (look.findings.iter().find(is_successor), finding.conflict()) {
        (Some(other), Some(_)) => ((YELLOW, "cleared"), format!("but {} conflict here", pair(other))),
        (Some(other), None) => {
            ((YELLOW, "cleared"), format!("but `{kind}` is still found between {}", pair(other)))
        }
        // git cannot land a conflict that nobody has resolved, but it lands every other fault without a word.
        (None, None) if *has_landed => {
            ((RED, "unmended"), format!("this seems to have landed as it was: {}", report::describe(finding)))
        }
        (None, Some(_)) => ((GREEN, "cleared"), "no longer conflict".to_owned()),
        (None, None) => ((GREEN, "cleared"), format!("`{kind}` is no longer found")),
    };
    row(time::now(), label, &finding.path, &pair(finding), &says)
}

fn pair(finding: &Finding) -> String {
    one_line(&format!("{} and {}", finding.ours.name, finding.theirs.name))
}

fn show_landing(context: &Context, branch: &WaitingBranch) -> Outcome {
    let fields = json!({ "area": ".", "agent_id": "", "intent": branch.intent });
    context.show(&Line { mark: "landing", fields, branch: &branch.name }, || {
        let intent = excerpt(branch.intent.as_deref().unwrap_or_default(), 200);
        row(time::now(), (GREEN, "landed"), &branch.name, "", &intent)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forecast::{Party, Role};

    #[test]
    fn a_finding_ends_only_when_two_whole_looks_in_a_row_miss_it() {
        let party = Party {
            name: BranchName::new("fix"),
            role: Role::Local,
            revision: String::new(),
            worktree: None,
            place: None,
            machine: None,
            intent: None,
            is_committed: true,
            changed_at: 0,
            has_agent: false,
        };
        let (path, detail) = (RepoPath::default(), Detail::Markers { line: 1 });
        let finding = Finding { ours: party.clone(), theirs: party, path, is_quiet: false, detail };
        let (key, mut printed) = (FindingKey::of(&finding), PrintedFindings::default());
        printed
            .standing
            .insert(key.clone(), PrintedFinding { finding, was_missed: false, has_landed: false });
        let (nothing, it) = (BTreeSet::new(), BTreeSet::from([key]));
        let (missing, finding, partial) = ((&nothing, true), (&it, true), (&nothing, false));
        let looks = [missing, finding, missing, partial, partial, missing, missing, missing];
        let ended = looks.map(|(found, is_whole)| printed.take_ended(found, is_whole).len());
        assert_eq!(ended, [0, 0, 0, 0, 0, 0, 1, 0]);
    }
}
