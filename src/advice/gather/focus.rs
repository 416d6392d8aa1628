//! Finds the lines that a call reads or is about to change, so that the notes on them come first.

use super::observe;
use crate::{
    advice::files::Files,
    clients::{
        edit::{Applied, Change, Edit},
        event::{Event, Work},
    },
    code::diff::Diff,
    notes::{
        anchor::{Code, LineRange},
        event::EventKind,
        observation::{File, Touched},
    },
};

/// A call that names more files is a sweep, and no place in it stands out.
const MOST_FILES: usize = 20;

pub(super) fn aim(event: &Event, kind: &mut EventKind<Touched>, files: &mut Files<'_>) {
    match (&event.kind, kind) {
        (EventKind::Before(work), EventKind::Before(touched)) => {
            on_edits(work, &mut touched.edited, files, about_to_change);
        }
        (EventKind::After(work), EventKind::After(touched)) => {
            for (path, lines) in work.read_lines.iter().take(MOST_FILES) {
                if let Some(file) = named(path, &mut touched.read, files) {
                    files.focus(file, vec![lines.clone()]);
                }
            }
            // Some clients pass nothing on before an edit.
            on_edits(work, &mut touched.edited, files, just_changed);
        }
        _ => {}
    }
}

fn on_edits(
    work: &Work,
    edited: &mut [File],
    files: &mut Files<'_>,
    find: fn(&Edit, &Code) -> Vec<LineRange>,
) {
    let is_of_lines = |edit: &&Edit| !matches!(edit.change, Change::Keep | Change::Unknown);
    for edit in work.edits.iter().filter(is_of_lines).take(MOST_FILES) {
        let Some(file) = named(&edit.path, edited, files) else { continue };
        let lines = files.code(&file.area).map(|code| find(edit, &code));
        files.focus(file, lines.unwrap_or_default());
    }
}

fn named<'a>(path: &str, among: &'a mut [File], files: &Files<'_>) -> Option<&'a mut File> {
    let area = observe::area(files.workspace(), path)?;
    among.iter_mut().find(|file| file.area.key() == area.key())
}

fn about_to_change(edit: &Edit, code: &Code) -> Vec<LineRange> {
    match edit.apply(Some(code.text())) {
        Applied::Written(after) => {
            Diff::new(code.text(), &after).hunks.iter().map(|hunk| code.around(&hunk.before)).collect()
        }
        Applied::Deleted => vec![1..=u32::MAX],
        Applied::CannotTell => Vec::new(),
    }
}

/// Where each replacement's new text now stands, if that is one place.
fn just_changed(edit: &Edit, code: &Code) -> Vec<LineRange> {
    let Change::Replace { replacements, .. } = &edit.change else { return Vec::new() };
    let text = String::from_utf8_lossy(code.text()).replace("\r\n", "\n");
    let lines = replacements.iter().filter_map(|replacement| {
        let new = replacement.new.trim();
        let at = text.find(new).filter(|at| !new.is_empty() && text.rfind(new) == Some(*at))?;
        let first = text[..at].matches('\n').count() as u32 + 1;
        Some(first..=first + new.matches('\n').count() as u32)
    });
    lines.collect()
}
