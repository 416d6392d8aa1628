//! Turns the paths that a client gave, and those that a command changed, into files of the project.

use std::collections::HashSet;

use super::{
    authorship::Occasion,
    commands::{Changed, Commands},
    files::{FileState, Files},
    state::LONGEST_COMMAND,
};
use crate::{
    clients::event::{Event, Work},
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

/// Also gives the reports of what the event changed, each of which is `blank` with something added.
pub(super) fn event(
    event: &Event,
    files: &mut Files<'_>,
    commands: &mut Commands<'_>,
    blank: &Report,
) -> (EventKind<Touched>, Vec<Report>) {
    let mut reports = vec![Report { has_ended: event.kind.is_end(), ..blank.clone() }];
    let kind = event.kind.map(|work| {
        let mut touched = Touched { call: work.call.clone(), ..Touched::default() };
        if matches!(event.kind, EventKind::Before(_)) {
            touched.edited = before(work, files);
            return touched;
        }
        touched.read = observe(work.read.iter(), files);
        if let Some(changes) = commands.changes() {
            reports = changes.iter().flat_map(|changed| report(changed, files.workspace(), blank)).collect();
            let mut edited = Vec::new();
            for changed in changes.into_iter().filter(|changed| !changed.edited.is_empty()) {
                if files.workspace().root() == Some(&changed.root) {
                    edited = changed.edited;
                } else {
                    touched.edited_elsewhere.push((changed.root, changed.edited));
                }
            }
            touched.also_edited = edited.split_off(edited.len().min(MOST_CHANGES));
            touched.edited =
                edited.iter().filter_map(|path| listed(path)).map(|area| files.observe(area)).collect();
        } else {
            touched.edited = as_named(work, files, &mut reports[0]);
            commands.record(Occasion::Edited, &reports[0].edited);
        }
        touched
    });
    // They come before this event's own, which may say that the agent has ended.
    let earlier = Report { at: blank.at - 1, ..blank.clone() };
    let changes = commands.earlier_changes();
    reports.splice(..0, changes.iter().flat_map(|changed| report(changed, files.workspace(), &earlier)));
    (kind, reports)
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
fn report(changed: &Changed, workspace: &Workspace, blank: &Report) -> Vec<Report> {
    let mut blank = blank.clone();
    if let Some(there) = workspace.moved_to(&changed.root).filter(|there| there.root() != workspace.root()) {
        blank.actor = Actor { worktree: there.place(), branch: there.branch(), ..blank.actor };
        // The agent's latest report says where it is, and it has not moved.
        blank.at -= 1;
    }
    let part = |paths: &[String]| Report {
        edited: paths.iter().filter_map(|path| listed(path)).collect(),
        ..blank.clone()
    };
    let mut reports = Vec::from_iter(changed.edited.chunks(FILES_AT_ONCE).map(part));
    let moved = Vec::from_iter(changed.moved.iter().filter_map(|(from, to)| listed(from).zip(listed(to))));
    reports.extend((!moved.is_empty()).then_some(Report { moved, ..blank }));
    reports
}

/// A path from the root, unless its name would be taken for a pattern or a place.
fn listed(path: &str) -> Option<Area> {
    Some(Area::clean(path)).filter(|area| area.path() == path && area.is_inside())
}

fn observe<'a>(paths: impl Iterator<Item = &'a String>, files: &mut Files<'_>) -> Vec<File> {
    let (workspace, mut keys) = (files.workspace(), HashSet::new());
    let areas = paths.take(MOST_FILES).filter_map(|path| area(workspace, path));
    areas.filter(|area| keys.insert(area.key().to_owned())).map(|area| files.observe(area)).collect()
}

/// Paths outside the project, such as `/dev/null`, are none of our business.
pub(super) fn area(workspace: &Workspace, path: &str) -> Option<Area> {
    workspace.area(path).ok().filter(|area| area.is_inside() && !area.is_whole_project())
}
