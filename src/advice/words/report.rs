//! Findings as a person reads them, in `check`, `conflicts`, `watch` and the map.

use std::collections::BTreeSet;

use super::branches::{incomplete, span, use_change, way_back};
use crate::{
    base::text::{excerpt, one_line},
    forecast::{
        BrokenUse, Conflict, ConflictKind, Detail, Finding, Forecast, Incomplete, Removed, SequencePlace,
        TakenNumber, Undone,
    },
    git::RepoPath,
    project::config,
};

const LONGEST_NAME: usize = 100;
const LONGEST_PATH: usize = 200;
const MOST_LISTED: usize = 5;

/// One plain sentence that names the branches and the file, and so can stand alone.
pub(crate) fn describe(finding: &Finding) -> String {
    let (ours, theirs, file) = (name(&finding.ours.name), name(&finding.theirs.name), path(&finding.path));
    match &finding.detail {
        Detail::Conflict(conflict) => {
            let driver = if conflict.may_be_resolved { ", unless a merge driver resolves it" } else { "" };
            format!("{}, so git will stop there{driver}.", clash(conflict, [&ours, &theirs], &file))
        }
        Detail::Overlap(overlap) => format!(
            "{ours} and {theirs} both change {} in {file}, and git will merge that without asking.",
            listed(overlap.functions.iter().map(|function| name(function)))
        ),
        Detail::Number(taken) => number(taken, [&ours, &theirs], &file),
        Detail::Use(broken) if broken.is_our_use => broken_use(broken, [&ours, &theirs]),
        Detail::Use(broken) => broken_use(broken, [&theirs, &ours]),
        Detail::Duplicate(twins) => {
            let place = if twins.their_path == finding.path {
                file
            } else {
                format!("{file} and {}", path(&twins.their_path))
            };
            format!(
                "{ours} and {theirs} both add {} in {place}, and git will keep both.",
                name(&twins.names[0])
            )
        }
        Detail::Copy(twins) => format!(
            "{ours} adds {} in {file}, which is nearly the same as {} that {theirs} adds in {}.",
            name(&twins.names[0]),
            name(&twins.names[1]),
            path(&twins.their_path)
        ),
        Detail::Undone(undone) => undoing(finding, undone, &ours, &file),
        Detail::Markers { line } => format!("{ours} has conflict markers in {file}, from line {line} on."),
    }
}

/// A few words for a row that already names the branches, the kind and the file. Some findings need none.
pub(crate) fn gist(finding: &Finding) -> String {
    match &finding.detail {
        Detail::Conflict(conflict) if conflict.may_be_resolved => "a merge driver may resolve it".to_owned(),
        Detail::Conflict(conflict) => match functions_of(conflict) {
            functions if functions.is_empty() => String::new(),
            functions => format!("in {}", listed(functions)),
        },
        Detail::Overlap(overlap) => format!("in {}", listed(overlap.functions.iter().map(|it| name(it)))),
        Detail::Number(taken) => format!("beside {}", path(taken.taken_by.name())),
        Detail::Use(broken) => {
            let remover = if broken.is_our_use { &finding.theirs } else { &finding.ours };
            format!("{} {}", name(&remover.name), use_change(broken, &name(&broken.name)))
        }
        Detail::Duplicate(twins) => format!("both add {}", name(&twins.names[0])),
        Detail::Copy(twins) => format!("like {} in {}", name(&twins.names[1]), path(&twins.their_path)),
        Detail::Undone(undone) => {
            undone.subject.as_ref().map_or_else(String::new, |it| format!("drops \"{}\"", name(it)))
        }
        Detail::Markers { .. } => String::new(),
    }
}

/// As many items as a person takes in at a glance, and a count of the rest.
pub(crate) fn listed(items: impl IntoIterator<Item = String>) -> String {
    super::branches::listed(items, MOST_LISTED)
}

fn clash(conflict: &Conflict, [ours, theirs]: [&str; 2], file: &str) -> String {
    let [base_path, our_path, their_path] =
        [&conflict.file.base, &conflict.file.ours, &conflict.file.theirs].map(|version| path(&version.path));
    for (removed, editor, remover) in
        [(&conflict.removed, ours, theirs), (&conflict.removed_by_us, theirs, ours)]
    {
        if let Some(Removed { function: Some(function), moved_to, .. }) = removed {
            let fate =
                moved_to.as_ref().map_or("deletes".to_owned(), |(to, _)| format!("moves to {}", path(to)));
            return format!("{editor} changes {} in {file}, which {remover} {fate}", name(function));
        }
    }
    match conflict.kind {
        ConflictKind::Content => format!("{ours} and {theirs} both change {}", place(conflict, file)),
        ConflictKind::BothAdded => format!("{ours} and {theirs} each add a different {file}"),
        ConflictKind::TheyDeleted => format!("{ours} changes {file}, which {theirs} deletes"),
        ConflictKind::WeDeleted => format!("{ours} deletes {file}, which {theirs} changes"),
        ConflictKind::BothMoved => {
            format!("{ours} moves {base_path} to {our_path}, and {theirs} moves it to {their_path}")
        }
        ConflictKind::TheyMoveFolder => {
            format!(
                "{ours} adds {our_path} to a folder that {theirs} moves, and it may belong at {their_path}"
            )
        }
        ConflictKind::WeMoveFolder => {
            format!(
                "{theirs} adds {their_path} to a folder that {ours} moves, and it may belong at {our_path}"
            )
        }
        ConflictKind::TheyAddFile => {
            format!("{theirs} adds the file {their_path}, where {ours} needs a folder for {our_path}")
        }
        ConflictKind::TheyAddFolder => {
            format!("{ours} adds the file {our_path}, where {theirs} needs a folder for {their_path}")
        }
    }
}

/// `edit() in a.py`, `line 3 of a.txt`, or just the file.
fn place(conflict: &Conflict, file: &str) -> String {
    let spans = Vec::from_iter(conflict.regions.iter().filter_map(|region| Some(region.spans?[0])));
    match spans[..] {
        [] => file.to_owned(),
        _ if conflict.regions.iter().all(|region| region.function.is_some()) => {
            format!("{} in {file}", listed(functions_of(conflict)))
        }
        [only] if only.from == only.to => format!("line {} of {file}", only.from),
        _ => format!("lines {} of {file}", listed(spans.into_iter().map(span))),
    }
}

fn functions_of(conflict: &Conflict) -> Vec<String> {
    conflict.regions.iter().flat_map(|region| &region.function).map(|function| name(function)).collect()
}

fn number(taken: &TakenNumber, [ours, theirs]: [&str; 2], file: &str) -> String {
    let holder = if taken.is_in_our_tree { ours } else { theirs };
    let both = format!("{file} on {ours} and {} on {holder}", path(&taken.taken_by));
    match &taken.place {
        SequencePlace::Number { number, free_name } => format!(
            "{both} both take the number {}, and the next free one gives {}.",
            name(number),
            path(free_name.name())
        ),
        SequencePlace::Parent { parent, their_revision } => format!(
            "{both} both follow the revision {}, so the first should follow {} instead.",
            name(parent),
            name(their_revision)
        ),
    }
}

fn broken_use(broken: &BrokenUse, [user, remover]: [&str; 2]) -> String {
    let used = name(&broken.name);
    format!(
        "{user} adds a use of {used} at {}:{}, which will break because {remover} {} in {}.",
        path(&broken.used_in),
        broken.line,
        use_change(broken, &used),
        path(&broken.defined_in)
    )
}

fn undoing(finding: &Finding, undone: &Undone, ours: &str, file: &str) -> String {
    let landed = if undone.had_landed { "landed " } else { "" };
    let source =
        undone.subject.as_ref().map_or_else(String::new, |subject| format!(" (\"{}\")", name(subject)));
    let act = if undone.is_by_resolution {
        format!("A merge on {ours} dropped {landed}changes to {file}{source}")
    } else {
        format!("{ours} undoes {landed}changes to {file}{source}")
    };
    format!("{act}; bring them back with `{}`.", way_back(&finding.path, undone.way_back))
}

fn name(text: &str) -> String {
    excerpt(text, LONGEST_NAME)
}

fn path(text: &str) -> String {
    excerpt(text, LONGEST_PATH)
}

/// A sentence, if the configured default branch does not exist.
pub(crate) fn missing_default(forecast: &Forecast) -> Option<String> {
    let name = one_line(forecast.missing_default()?);
    Some(format!("default_branch in {} is {name}, which does not exist", config::FILE_NAME))
}

/// A sentence for each thing that could not be checked.
pub(crate) fn omissions<'a>(reasons: impl IntoIterator<Item = &'a Incomplete>) -> Vec<String> {
    let mut said = BTreeSet::new();
    reasons.into_iter().map(incomplete).filter(|sentence| said.insert(sentence.clone())).collect()
}

/// `src/a.rs +2`
pub(crate) fn first_file(files: &[RepoPath]) -> String {
    match files {
        [] => String::new(),
        [only] => excerpt(only, 60),
        [first, rest @ ..] => format!("{} +{}", excerpt(first, 60), rest.len()),
    }
}
