//! What `status`, `check`, `conflicts` and `watch` share: opening a forecast, and showing its parts.

use std::{
    cell::OnceCell,
    collections::BTreeSet,
    rc::Rc,
    time::{Duration, Instant},
};

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    context::Context,
    failure::{Failure, Outcome},
    output,
    output::{DIM, paint},
};
use crate::{
    advice::words::{branches as words, report},
    base::{
        budget::Deadline,
        error::Error,
        text::{excerpt, one_line},
        time,
        time::Millis,
    },
    forecast::{Branch, Checked, Finding, Forecast, Incomplete, MergeNote, Party, Role, Work},
    git::{BranchName, Git, RepoPath, Repository},
    project::{PathStart, config::Config},
};

/// Work that ends sooner gets no progress bar, which would only flicker.
const PROGRESS_AFTER: Duration = Duration::from_millis(300);

/// A command that has no forecast exits 2, since 1 means that it has found something.
impl From<Incomplete> for Failure {
    fn from(reason: Incomplete) -> Self {
        Self::Usage(words::incomplete(&reason))
    }
}

/// The forecast of the repository that the command runs in. It knows the local branches.
pub(super) fn forecast_here(context: &Context) -> Outcome<Forecast> {
    let workspace = context.locator(PathStart::Directory)?.workspace;
    workspace.check_repository()?;
    let git = workspace.git().ok_or_else(|| {
        Error::invalid("this folder is not in a git repository").with_hint("change to one of its worktrees")
    })?;
    Ok(forecast_of(git, Config::checked(git)?)?)
}

pub(super) fn forecast_of(git: &Git, config: Config) -> Checked<Forecast> {
    Forecast::open(Rc::new(Repository::new(git, Deadline::Never)), config, time::now())
}

pub(super) const FETCH_EVERYTHING: &str = "origin \"+refs/heads/*:refs/remotes/origin/*\"";

pub(super) fn shallow_clone() -> String {
    format!(
        "this clone is shallow, so it lacks the history that a merge needs: run `git fetch --unshallow {FETCH_EVERYTHING}`"
    )
}

/// Whether a shallow clone lacks the default branch, or the commit at which some branch left it.
pub(super) fn lacks_history(forecast: &Forecast) -> bool {
    let is_cut_off = |branch: &Branch| !branch.is_trunk && branch.standing.fork.bases.is_empty();
    !forecast.repo.shallow_commits().is_empty()
        && (forecast.default_branch().is_none() || forecast.branches().any(is_cut_off))
}

pub(super) fn add_remote_branches(forecast: &mut Forecast) {
    if let Err(reason) = forecast.add_remote_branches(&progress("Reading remote branches")) {
        forecast.admit_incomplete(reason);
    }
}

/// Takes how many of how many steps are done, and shows that on a terminal until it is dropped.
pub(super) fn progress(doing: &'static str) -> impl Fn(usize, usize) {
    let (started, bar) = (Instant::now(), OnceCell::new());
    move |done, steps| {
        if started.elapsed() > PROGRESS_AFTER {
            bar.get_or_init(|| output::progress(doing, Some(steps as u64))).set_position(done as u64);
        }
    }
}

/// The branches that some revisions stand for, each once.
pub(super) fn named(forecast: &Forecast, revisions: &[String]) -> Outcome<Vec<Branch>> {
    let mut branches = Vec::<Branch>::new();
    for revision in revisions {
        let branch = forecast.named(revision)?.ok_or_else(|| {
            Error::invalid(format!("no branch, worktree or commit is called {}", excerpt(revision, 100)))
                .with_hint("`stigmergy-mcp status` lists the branches; another clone's must be fetched first")
        })?;
        if branches.iter().all(|earlier| earlier.name != branch.name) {
            branches.push(branch);
        }
    }
    Ok(branches)
}

/// Whether it is work on this machine. What the default branch has committed is everybody's.
pub(super) fn is_local(party: &Party) -> bool {
    party.role == Role::Local || (party.role == Role::Default && !party.is_committed)
}

/// `committed 4m ago on laptop, agent active`
pub(super) fn activity(party: &Party, now: Millis) -> String {
    let state = if party.is_committed { "committed" } else { "edited" };
    let machine =
        party.machine.as_ref().map_or_else(String::new, |host| format!(" on {}", excerpt(host, 30)));
    let agent = if party.has_agent { ", agent active" } else { "" };
    format!("{state} {}{machine}{agent}", time::ago(now - party.changed_at))
}

pub(super) fn work_as_json(Work { by, files }: &Work) -> Value {
    let worktree = by.worktree.as_ref().map(|root| root.to_string_lossy());
    let files = BTreeSet::from_iter(files);
    let mut work = json!({ "name": by.name, "worktree": worktree, "intent": by.intent, "files": files });
    if let Some(machine) = &by.machine {
        work["machine"] = json!(machine);
    }
    work
}

/// A finding as commands print it. `check --run` adds some that the forecast has not made.
#[derive(Serialize)]
pub(super) struct ReportedFinding<'a> {
    pub(super) kind: &'static str,
    pub(super) path: Option<&'a RepoPath>,
    pub(super) between: Vec<&'a BranchName>,
    pub(super) detail: String,
    pub(super) line: Option<usize>,
    /// Whether it makes `check` fail.
    pub(super) fails: bool,
}

impl<'a> ReportedFinding<'a> {
    pub(super) fn of(finding: &'a Finding) -> Self {
        Self {
            kind: finding.kind_name(),
            path: Some(&finding.path),
            between: vec![&finding.ours.name, &finding.theirs.name],
            detail: report::describe(finding),
            line: finding.line(),
            fails: finding.is_fault(),
        }
    }
}

/// The merge notes that either of two branches holds about the other, added to those that are known.
pub(super) fn add_merge_notes(
    forecast: &Forecast,
    pair: [&Branch; 2],
    notes: &mut Vec<MergeNote>,
) -> Checked<()> {
    // A revision that the forecast does not list is known to its notes only by its name.
    let by_name = [pair, [pair[1], pair[0]]].into_iter().flat_map(|[holder, other]| {
        forecast.notes_of(holder).iter().filter(|note| other.is_called(&note.about)).cloned()
    });
    for note in forecast.notes_between(pair.map(|branch| branch.tip))?.into_iter().chain(by_name) {
        if notes.iter().all(|known| known.text != note.text) {
            notes.push(note);
        }
    }
    Ok(())
}

/// `About feat-a, in 0a1b2c3d4e5f:`
pub(super) fn merge_note_heading(note: &MergeNote) -> String {
    match excerpt(&note.about, 100) {
        about if about.is_empty() => format!("In {}:", note.commit.short()),
        about => format!("About {about}, in {}:", note.commit.short()),
    }
}

pub(super) fn merge_notes_text(notes: &[MergeNote]) -> String {
    let line =
        |note: &MergeNote| format!("{} {}", paint(DIM, merge_note_heading(note)), one_line(&note.text));
    output::section("Merge notes", &Vec::from_iter(notes.iter().map(line)).join("\n"))
}
