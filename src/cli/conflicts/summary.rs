//! The tables that `conflicts` prints when it compares with every branch.

use std::collections::{BTreeMap, HashSet};

use anstyle::Style;

use crate::{
    advice::words::{branches::span, report},
    base::{
        text::{counted, excerpt, one_line},
        time::Millis,
    },
    cli::{
        branches,
        output::{BOLD, DIM, RED, YELLOW, joined, paint, section},
        table,
    },
    forecast::{Detail, Finding, Overview, Party, Work},
    git::BranchName,
};

const MOST_SPANS: usize = 3;

/// What concerns local work. A clone that has none is shown the rest instead.
pub(super) fn text(overview: &Overview, shows_all: bool, now: Millis) -> String {
    let has_local_work = overview.works.iter().any(|work| branches::is_local(&work.by));
    tables(overview, &|party| shows_all || !has_local_work || branches::is_local(party), shows_all, now)
}

pub(super) fn text_for_one(overview: &Overview, name: &BranchName, shows_all: bool, now: Millis) -> String {
    tables(overview, &|party| shows_all || party.name == *name, shows_all, now)
}

/// The branches that are `wanted` and their conflicts. All else is a count.
fn tables(overview: &Overview, is_wanted: &dyn Fn(&Party) -> bool, lists_quiet: bool, now: Millis) -> String {
    let (wanted, elsewhere): (Vec<_>, Vec<_>) =
        overview.found.findings.iter().partition(|it| is_wanted(&it.ours) || is_wanted(&it.theirs));
    let (listed, quiet): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|it| lists_quiet || !it.is_quiet);
    let met =
        HashSet::<&BranchName>::from_iter(listed.iter().flat_map(|it| [&it.ours.name, &it.theirs.name]));
    let (works, unlisted): (Vec<_>, Vec<_>) =
        overview.works.iter().partition(|work| is_wanted(&work.by) || met.contains(&work.by.name));

    let conflicts = if overview.found.findings.is_empty() {
        super::no_conflicts(overview)
    } else if listed.is_empty() && quiet.is_empty() {
        "No conflict involves local work.".to_owned()
    } else {
        let hint = paint(DIM, "For both sides' lines: stigmergy-mcp conflicts BRANCH BRANCH");
        let rows = table::aligned(listed.into_iter().map(row));
        section("Conflicts", &joined([rows, quiet_row(&quiet), hint], "\n"))
    };
    let is_ordered =
        |name: &&BranchName| works.iter().any(|work| work.by.name == **name && is_wanted(&work.by));
    let order = merge_order(overview.order.iter().filter(is_ordered));
    let rest = rest_as_count(unlisted.len(), elsewhere.len());
    joined([branch_table(works.iter().copied(), now), conflicts, order, rest], "\n\n")
}

pub(super) fn branch_table<'a>(works: impl Iterator<Item = &'a Work>, now: Millis) -> String {
    let rows = works.map(|Work { by, files }| {
        vec![
            (BOLD, one_line(&by.name)),
            (DIM, branches::activity(by, now)),
            (Style::new(), report::first_file(files)),
            (Style::new(), excerpt(by.intent.as_deref().unwrap_or_default(), 100)),
        ]
    });
    section("Branches", &table::aligned(rows))
}

/// One branch needs no order.
pub(super) fn merge_order<'a>(order: impl Iterator<Item = &'a BranchName>) -> String {
    let names = Vec::from_iter(order.map(|name| one_line(name)));
    if names.len() > 1 { section("Merge order", &names.join(", ")) } else { String::new() }
}

/// `src/a.rs:10,20-22`, in the copy of the finding's first branch.
pub(super) fn place(finding: &Finding) -> String {
    let mut lines = match &finding.detail {
        Detail::Conflict(conflict) => {
            conflict.regions.iter().filter_map(|it| Some(span(it.spans?[0]))).collect()
        }
        _ => Vec::from_iter(finding.line().map(|line| line.to_string())),
    };
    if lines.len() > MOST_SPANS {
        lines.splice(MOST_SPANS.., ["…".to_owned()]);
    }
    joined([one_line(&finding.path), lines.join(",")], ":")
}

fn row(finding: &Finding) -> Vec<(Style, String)> {
    let stops_git = finding.conflict().is_some() && !finding.is_quiet;
    vec![
        (BOLD, one_line(&finding.ours.name)),
        (BOLD, one_line(&finding.theirs.name)),
        (if stops_git { RED } else { YELLOW }, finding.kind_name().to_owned()),
        (Style::new(), place(finding)),
        (DIM, if finding.is_quiet { "quiet".to_owned() } else { report::gist(finding) }),
    ]
}

/// `Quiet files: CHANGELOG.md (12 pairs) and Cargo.lock (1 pair)`
fn quiet_row(quiet: &[&Finding]) -> String {
    let mut pairs = BTreeMap::<&str, u64>::new();
    quiet.iter().for_each(|finding| *pairs.entry(&finding.path).or_default() += 1);
    let files =
        pairs.iter().map(|(path, count)| format!("{} ({})", excerpt(path, 60), counted(*count, "pair")));
    if quiet.is_empty() { String::new() } else { format!("Quiet files: {}", report::listed(files)) }
}

fn rest_as_count(branches: usize, conflicts: usize) -> String {
    let counts = [
        (branches > 0)
            .then(|| format!("{branches} other {}", if branches == 1 { "branch" } else { "branches" })),
        (conflicts > 0).then(|| counted(conflicts as u64, "other conflict")),
    ];
    match joined(counts.into_iter().flatten(), " and ") {
        counts if counts.is_empty() => counts,
        counts => paint(DIM, format!("Not shown: {counts}. --all lists everything.")),
    }
}
