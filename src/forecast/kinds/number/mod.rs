//! Two new files that take one place in a sequence, as migrations and decision records do. Their names differ,
//! so git keeps both.

mod sequence;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use self::sequence::{Numbered, parent_revision, revision};
use crate::{
    base::time::{self, Millis},
    forecast::{
        Checked, Comparison, Detail, Finding, Forecast, Snapshot,
        merge_input::{MergeInput, Side},
    },
    git::{Freshness, RepoPath, folders_above, last_part},
};

/// A file's own commits are followed no further back to learn when it was added.
const MOST_COMMITS: usize = 50;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct TakenNumber {
    /// The file or folder that has the same place. It may be in our own tree.
    pub(crate) taken_by: RepoPath,
    pub(crate) is_in_our_tree: bool,
    pub(crate) place: SequencePlace,
    /// Of two branches, only the one that came later should change.
    pub(crate) is_ours_later: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum SequencePlace {
    /// The number as it is written, and the name that ours would have with the next one that is free everywhere.
    Number { number: String, free_name: RepoPath },
    /// The revision that both name as their parent, and the other file's own.
    Parent { parent: String, their_revision: String },
}

/// The folders in which a file would take a place in a sequence, if its name or its ending allows that.
pub(crate) fn sequence_folders(path: &RepoPath) -> impl Iterator<Item = &str> {
    let entries = folders_above(path).chain([&**path]).filter(|it| Numbered::parse(last_part(it)).is_some());
    let numbered = entries.map(|entry| entry.rsplit_once('/').map_or("", |(folder, _)| folder));
    numbered.chain(path.folder().ends_with("versions").then(|| path.folder()))
}

pub(in crate::forecast) fn find(input: &MergeInput<'_>, found: &mut Comparison) -> Checked<()> {
    let (ours, mut entries) = (input.ours(), BTreeSet::new());
    for path in ours.paths()?.iter() {
        entries.extend(
            folders_above(path)
                .chain([&**path])
                .filter_map(RepoPath::new)
                .filter(|it| Numbered::parse(it.name()).is_some()),
        );
        if path.ends_with(".py") && is_new(ours, path)? {
            found.add(by_parent(input, path));
        }
    }
    for entry in &entries {
        if is_new(ours, entry)? {
            found.add(by_number(input, entry));
        }
    }
    Ok(())
}

fn is_new(side: Side<'_>, entry: &RepoPath) -> Checked<bool> {
    Ok(side.input.forecast.repo.entry(side.start()?, entry)?.is_none() && side.snapshot.has(entry)?)
}

/// The entries of a folder that ours will stand beside, each with whether it is in our own tree. Those of our own
/// tree are told once, in the comparison with the default branch.
fn neighbours(
    input: &MergeInput<'_>,
    entry: &RepoPath,
    is_rival: &dyn Fn(&str) -> bool,
) -> Checked<Vec<(RepoPath, bool)>> {
    let (ours, theirs, folder) = (input.ours(), input.theirs(), entry.folder());
    if !theirs.may_change_any(|path| path.is_below(folder))? {
        return Ok(Vec::new());
    }
    let mut names = theirs.snapshot.names_in(folder)?;
    if theirs.branch().is_trunk {
        names.extend(ours.snapshot.names_in(folder)?);
    }
    let mut found = Vec::new();
    for other in names.iter().filter(|name| is_rival(name)).map(|name| RepoPath::inside(folder, name)) {
        let (is_ours, is_theirs) = (ours.snapshot.has(&other)?, theirs.snapshot.has(&other)?);
        let was_ours = input.forecast.repo.entry(ours.fork()?, &other)?.is_some();
        let counts = match (theirs.branch().is_trunk, is_ours) {
            (false, _) => !is_ours && is_new(theirs, &other)?,
            (true, false) => is_theirs && !was_ours,
            // Two new entries of our own are one finding, unless the question is about one of them.
            (true, true) => is_theirs || (!was_ours && (ours.focus().is_some() || other < *entry)),
        };
        found.extend((counts && other != *entry).then_some((other, is_ours && !is_theirs)));
    }
    Ok(found)
}

fn by_number(input: &MergeInput<'_>, entry: &RepoPath) -> Checked<Option<Finding>> {
    let Some(own) = Numbered::parse(entry.name()) else { return Ok(None) };
    let is_rival = |name: &str| Numbered::parse(name).is_some_and(|other| own.is_rival_of(&other));
    let Some(rival) = neighbours(input, entry, &is_rival)?.into_iter().next() else { return Ok(None) };
    let earlier = input.forecast.repo.names_in(input.ours().fork()?, entry.folder())?;
    // A side that has both took ours from us, and has its own finding.
    if !own.continues(&earlier)
        || (!input.theirs().branch().is_trunk && input.theirs().snapshot.has(entry)?)
    {
        return Ok(None);
    }
    let taken = names_everywhere(input.forecast, input.ours().snapshot, entry.folder())?;
    let free_name = RepoPath::inside(entry.folder(), &own.after_all(&taken));
    finding(input, entry, rival, SequencePlace::Number { number: own.number_as_written(), free_name })
}

fn by_parent(input: &MergeInput<'_>, path: &RepoPath) -> Checked<Option<Finding>> {
    let Some(parent) = parent_revision(&input.ours().snapshot.content(path)?) else { return Ok(None) };
    for (other, is_in_our_tree) in neighbours(input, path, &|name| name.ends_with(".py"))? {
        let content = if is_in_our_tree { input.ours() } else { input.theirs() }.snapshot.content(&other)?;
        if parent_revision(&content).as_ref() == Some(&parent)
            && let Some(their_revision) = revision(&content)
            && revision(&input.ours().snapshot.content(path)?).as_ref() != Some(&their_revision)
        {
            return finding(
                input,
                path,
                (other, is_in_our_tree),
                SequencePlace::Parent { parent, their_revision },
            );
        }
    }
    Ok(None)
}

fn finding(
    input: &MergeInput<'_>,
    entry: &RepoPath,
    (taken_by, is_in_our_tree): (RepoPath, bool),
    place: SequencePlace,
) -> Checked<Option<Finding>> {
    let (ours, theirs) =
        (input.ours().snapshot, if is_in_our_tree { input.ours() } else { input.theirs() }.snapshot);
    let any_file = |side: &Snapshot<'_>, entry: &RepoPath| {
        Checked::Ok(side.find_file(entry, &|_| Ok(true))?.unwrap_or_default())
    };
    let (our_file, their_file) = (any_file(ours, entry)?, any_file(theirs, &taken_by)?);
    let has_landed = theirs.branch.is_trunk && !theirs.is_uncommitted(&their_file)?;
    let is_ours_later = has_landed || added_at(ours, &our_file)? >= added_at(theirs, &their_file)?;
    let detail = Detail::Number(TakenNumber { taken_by, is_in_our_tree, place, is_ours_later });
    let finding = input.finding([&our_file, &their_file], detail)?;
    Ok(Some(Finding { path: entry.clone(), ..finding }))
}

fn added_at(snapshot: &Snapshot<'_>, path: &RepoPath) -> Checked<Millis> {
    let repo = &snapshot.forecast.repo;
    let has_it = |commit| repo.file(commit, path).is_ok_and(|file| file.is_some());
    if let Some(first) = repo.first_parents(snapshot.branch.tip, MOST_COMMITS, has_it)?.last() {
        return Ok(repo.commit(*first)?.authored_at);
    }
    if snapshot.edited_paths().any(|edited| edited == path) {
        return Ok(Millis::MAX);
    }
    let changed_at = snapshot.party(path)?.changed_at;
    let Some(file) = snapshot.worktree().map(|worktree| worktree.root.join(path)) else {
        return Ok(changed_at);
    };
    // Editing a file again must not make it the later one, and some editors save by making a new file.
    let created_at =
        || file.metadata().and_then(|found| found.created()).map_or(changed_at, time::from_system);
    repo.cache.remember(&("first seen", &file), || Ok(created_at().min(changed_at)))
}

/// The names in a folder on our side and on every branch.
fn names_everywhere(forecast: &Forecast, ours: &Snapshot<'_>, folder: &str) -> Checked<Vec<String>> {
    let mut names = Vec::from_iter(ours.names_in(folder)?);
    for branch in forecast.branches() {
        let snapshot = forecast.snapshot(branch);
        let has_files_there = branch.standing.files.iter().any(|file| file.path.is_below(folder))
            || snapshot.layered_paths(Freshness::Recent)?.iter().any(|path| path.is_below(folder));
        if branch.is_trunk || has_files_there {
            names.extend(snapshot.names_in(folder)?);
        }
    }
    Ok(names)
}
