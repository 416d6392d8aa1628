//! Turns the paths that a client gave, and those that a command changed, into files of the project.

use std::{collections::HashSet, path::Path};

use super::commands::{Changed, Commands};
use crate::{
    advice::{
        Hook,
        authorship::Occasion,
        files::{FileState, Files},
        state::LONGEST_COMMAND,
    },
    clients::event::Work,
    git::{RepoPath, checkout::canonical},
    notes::{
        actor::Actor,
        area::Area,
        event::EventKind,
        observation::{FILES_AT_ONCE, File, Report, Touched},
    },
    project::Workspace,
};

/// No command line names more. It bounds the files that one event reads.
pub(super) const MOST_FILES: usize = 2048;

/// Of a script's changes, so many are looked up in the store. All leave footprints.
const MOST_CHANGES: usize = 256;

/// What an event shows of the project's files.
pub(super) struct Observed {
    pub(super) kind: EventKind<Touched>,
    /// What the event changed, for the store.
    pub(super) reports: Vec<Report>,
    /// What a command that has ended did in each worktree.
    pub(super) ended: Vec<Changed>,
}

/// Each report is `blank` with something added.
pub(super) fn event(
    hook: &Hook<'_>,
    files: &mut Files<'_>,
    commands: &mut Commands<'_>,
    blank: &Report,
) -> Observed {
    let (event, workspace) = (hook.event, files.workspace());
    let (mut reports, mut ended) =
        (vec![Report { has_ended: event.kind.is_end(), ..blank.clone() }], Vec::new());
    let kind = event.kind.map(|work| {
        let mut touched = Touched { call: work.call.clone(), ..Touched::default() };
        if matches!(event.kind, EventKind::Before(_)) {
            touched.edited = before(work, files);
            return touched;
        }
        touched.read = observe(work.read.iter(), files);
        if let Some(changes) = commands.changes() {
            reports = changes.iter().flat_map(|changed| report(changed, hook, blank)).collect();
            let here = changes.iter().filter(|changed| workspace.root() == Some(&changed.root));
            let mut edited = here.flat_map(|changed| &changed.edited).map(|path| Area::of_file(path));
            touched.edited = edited.by_ref().take(MOST_CHANGES).map(|area| files.observe(area)).collect();
            touched.has_more_edits = edited.next().is_some();
            ended = changes;
        } else {
            touched.edited = as_named(work, files, &mut reports[0]);
            commands.record(Occasion::Edited, &reports[0].edited);
        }
        touched
    });
    if let Some(root) = workspace.root().filter(|_| hook.caller.shared_store.is_some()) {
        reports
            .iter_mut()
            .filter(|report| report.file_count() > 0)
            .for_each(|report| drop_ignored(report, root, commands));
    }
    // They come before this event's own, which may say that the agent has ended.
    let earlier = Report { at: blank.at - 1, ..blank.clone() };
    let changes = commands.earlier_changes();
    reports.splice(..0, changes.iter().flat_map(|changed| report(changed, hook, &earlier)));
    // What an earlier hook had no time for is owed to the forecast as well.
    ended.extend(changes);
    Observed { kind, reports, ended }
}

/// The path of a file that git ignores stays on this machine.
fn drop_ignored(report: &mut Report, root: &Path, commands: &Commands<'_>) {
    let moved = report.moved.iter().flat_map(|(from, to)| [from, to]);
    let ignored = commands.ignored(root, &Vec::from_iter(report.edited.iter().chain(moved).cloned()));
    let is_shared = |area: &Area| ignored.iter().all(|path| **path != *area.path().trim_end_matches('/'));
    report.edited.retain(is_shared);
    report.moved.retain(|(from, to)| is_shared(from) && is_shared(to));
}

fn before(work: &Work, files: &mut Files<'_>) -> Vec<File> {
    let workspace = files.workspace();
    let mut edited = observe(work.edited.iter().chain(&work.overwritten), files);
    let mut removed = work.overwritten.iter().take(MOST_FILES).filter_map(|path| workspace.area(path).ok());
    edited.extend(removed.find(Area::is_whole_project).map(|area| files.observe(area)));
    edited
}

/// For an edit tool, and for a command whose start no hook saw.
fn as_named(work: &Work, files: &mut Files<'_>, report: &mut Report) -> Vec<File> {
    let (workspace, mut edited) = (files.workspace(), observe(work.edited.iter(), files));
    // A command may stop before its edit, or fail after it. The disk shows how far it got.
    let is_sure = !work.has_failed && work.effects.directories.is_empty();
    let is_done = |file: &File| {
        workspace.was_modified_within(&file.area, LONGEST_COMMAND)
            || (!work.has_failed && files.state(&file.area) == FileState::Missing)
    };
    if !is_sure {
        edited.retain(is_done);
    }
    report.edited = edited.iter().map(|file| file.area.clone()).collect();
    for (from, to) in work.moved.iter().take(MOST_FILES) {
        let moved = area(workspace, from).zip(area(workspace, to));
        report.moved.extend(moved.filter(|(from, _)| is_sure || files.state(from) == FileState::Missing));
    }
    edited
}

/// In parts, so that each can be saved within a hook's time.
fn report(changed: &Changed, hook: &Hook<'_>, blank: &Report) -> Vec<Report> {
    let (mut blank, workspace) = (blank.clone(), &hook.caller.workspace);
    if let Some(there) = workspace.moved_to(&changed.root).filter(|there| there.root() != workspace.root()) {
        let (worktree, branch) = hook.caller.whereabouts_in(&there);
        blank.actor = Actor { worktree, branch, ..blank.actor };
        // The agent's latest report says where it is, and it has not moved.
        blank.at -= 1;
    }
    let part = |paths: &[String]| Report {
        edited: paths.iter().map(|path| Area::of_file(path)).collect(),
        ..blank.clone()
    };
    let mut reports = Vec::from_iter(changed.edited.chunks(FILES_AT_ONCE).map(part));
    let moved =
        Vec::from_iter(changed.moved.iter().map(|(from, to)| (Area::of_file(from), Area::of_file(to))));
    reports.extend((!moved.is_empty()).then_some(Report { moved, ..blank }));
    reports
}

fn observe<'a>(paths: impl Iterator<Item = &'a String>, files: &mut Files<'_>) -> Vec<File> {
    let (workspace, mut keys) = (files.workspace(), HashSet::new());
    let areas = paths.take(MOST_FILES).filter_map(|path| area(workspace, path));
    areas.filter(|area| keys.insert(area.key().to_owned())).map(|area| files.observe(area)).collect()
}

/// Paths outside the project, such as `/dev/null`, are none of our business.
pub(super) fn area(workspace: &Workspace, path: &str) -> Option<Area> {
    let area = workspace.area(path).ok();
    // In the name of a real file, `*`, `:12` and the like are neither a pattern nor a place.
    let exact = || {
        let file = workspace.directory()?.join(path);
        let real = canonical(file.parent()?).ok()?.join(file.file_name()?);
        RepoPath::below(workspace.root()?, &real).filter(|_| real.is_file()).map(|path| Area::of_file(&path))
    };
    let is_odd = path.contains(['*', '?', '[', '{', ':', '#', '\\']) || path.trim() != path;
    is_odd.then(exact).flatten().or(area).filter(|area| area.is_inside() && !area.is_whole_project())
}
