//! A merge that is clean and then fails: one side takes a definition away or changes what it needs, and the other
//! adds a use.

use std::{collections::HashSet, rc::Rc};

use serde::{Deserialize, Serialize};

use crate::{
    base::credential::Screened,
    code::{Holding, Remains, Removal, Revision, Summary},
    forecast::{
        Checked, Comparison, Detail, Finding,
        merge_input::{MergeInput, Side},
        summaries::Summaries,
    },
    git::{Freshness, RepoPath, stamp},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct BrokenUse {
    pub(crate) name: String,
    /// Otherwise their side has the use, and ours breaks it.
    pub(crate) is_our_use: bool,
    /// The first such use in the file, with its line counted from 1.
    pub(crate) used_in: RepoPath,
    pub(crate) line: usize,
    pub(crate) text: Screened,
    pub(crate) defined_in: RepoPath,
    pub(crate) change: UseChange,
    pub(crate) old: Screened,
    /// The line that took the definition's place, if one did, or that of the new field.
    pub(crate) new: Option<Screened>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum UseChange {
    Removed,
    Replaced,
    Parameters,
    /// The record has a new required field of this name.
    Field(String),
}

pub(in crate::forecast) fn find(input: &MergeInput<'_>, found: &mut Comparison) -> Checked<()> {
    let Some([ours, theirs]) = summaries(input)? else { return Ok(()) };
    let mut told = HashSet::new();
    for (remover, removing, using) in [(input.theirs(), &theirs, &ours), (input.ours(), &ours, &theirs)] {
        for (home, removal) in
            removing.iter().flat_map(|(home, it)| it.removals.iter().map(move |removal| (home, removal)))
        {
            for (path, _) in using.iter().filter(|(_, summary)| summary.may_be_broken_by(removal)) {
                let key = (removal.name(), home, path);
                if !told.contains(&key)
                    && let Some(finding) =
                        found.unless_incomplete(confirm(remover, (home, removal), path)).flatten()
                {
                    told.insert(key);
                    found.findings.push(finding);
                }
            }
        }
    }
    Ok(())
}

/// Both sides' summaries, unless one side has changed no source. A lone agent's files are then not even read.
pub(super) fn summaries(input: &MergeInput<'_>) -> Checked<Option<[Rc<Summaries>; 2]>> {
    let (ours, theirs) = (input.ours(), input.theirs());
    let is_source = |path: &RepoPath| input.forecast.is_source(path);
    let is_ours_alone = !theirs.snapshot.has_layer() && theirs.start()? == theirs.branch().tip;
    if is_ours_alone || !ours.paths()?.iter().any(is_source) {
        return Ok(None);
    }
    let own = ours.summaries()?;
    Ok(if own.is_empty() { None } else { Some([own, theirs.summaries()?]) })
}

/// Each step can only clear a use, so the cheap ones come first.
fn confirm(
    remover: Side<'_>,
    (home, removal): (&RepoPath, &Removal),
    path: &RepoPath,
) -> Checked<Option<Finding>> {
    let (input, user) = (remover.input, remover.other());
    let (forecast, repo) = (input.forecast, &input.forecast.repo);
    let plain = |side: Side<'_>, path| -> Checked<Revision<'_>> {
        let path: &RepoPath = path;
        Ok(Revision {
            path,
            before: repo.content(repo.file(side.start()?, path)?)?,
            after: side.snapshot.content(path)?,
        })
    };
    let removing = plain(remover, home)?;
    let versions = [repo.file(remover.start()?, home)?, remover.snapshot.file(home)?];
    let key = stamp::digest(&(home, removal.name(), &removal.old, versions));
    let mut remains = forecast.memos.remains.remember(key, || {
        let mut remains = Remains::default();
        remains.add(removal, &removing);
        Checked::Ok(remains)
    })?;
    // Nothing is shown on the strength of a summary, which was kept and read only a part of the file.
    if removal.breaks(&plain(user, path)?, &remains).is_none()
        || !removal.is_in(&repo.content(repo.file(user.branch().tip, home)?)?)
        || !Summary::of_whole(&removing).removals.iter().any(|it| it.old == removal.old)
    {
        return Ok(None);
    }

    let (removed, used) = (remover.all_summaries(Freshness::Recent)?, user.all_summaries(Freshness::Recent)?);
    for (other, _) in used.iter().filter(|(other, it)| it.may_have_added(removal.name()) || *other == home) {
        if removal.is_replaced_in(&plain(user, other)?) {
            return Ok(None);
        }
    }
    let mut read = HashSet::from([home]);
    for (other, _) in removed.iter().filter(|(_, summary)| summary.may_use(removal)) {
        if read.insert(other) {
            remains.add(removal, &plain(remover, other)?);
        }
    }
    let using = user.revision(path)?;
    let Some(broken) = removal.breaks(&using, &remains) else { return Ok(None) };
    if has_met(remover, path, &broken.text)? {
        return Ok(None);
    }

    for (other, holding) in forecast.holders(remover.start()?, removal)? {
        let is_changed = remover.snapshot.file(&other)? != repo.file(remover.start()?, &other)?;
        if !is_changed && holding == Holding::Uses {
            remains.add_use();
        } else if !read.contains(&other) {
            let before = repo.content(repo.file(remover.start()?, &other)?)?;
            remains
                .add(removal, &Revision { path: &other, before, after: remover.snapshot.content(&other)? });
        }
    }
    let Some(broken) = removal.breaks(&using, &remains) else { return Ok(None) };

    let is_our_use = std::ptr::eq(user.snapshot, input.ours().snapshot);
    let change = match (broken.field, broken.is_gone, &broken.new) {
        (Some(field), ..) => UseChange::Field(field),
        (None, true, None) => UseChange::Removed,
        (None, true, Some(_)) => UseChange::Replaced,
        (None, false, _) => UseChange::Parameters,
    };
    let detail = Detail::Use(BrokenUse {
        name: removal.name().to_owned(),
        is_our_use,
        used_in: path.clone(),
        line: broken.line,
        text: Screened::new(&broken.text),
        defined_in: home.clone(),
        change,
        old: Screened::new(&removal.old),
        new: broken.new.as_deref().map(Screened::new),
    });
    input.finding(if is_our_use { [path, home] } else { [home, path] }, detail).map(Some)
}

/// Whether the side that changed the definition had this very use before it, as after a pick, and so has mended it.
fn has_met(remover: Side<'_>, path: &RepoPath, line: &str) -> Checked<bool> {
    let repo = &remover.input.forecast.repo;
    let (start, tip) = (remover.fork()?, remover.branch().tip);
    if repo.file(start, path)? == repo.file(tip, path)? {
        return Ok(false);
    }
    let mut versions = HashSet::from([repo.file(start, path)?, repo.file(tip, path)?]);
    let has_line = |entry| -> Checked<bool> {
        let content = repo.content_if_fetched(entry)?;
        Ok(content
            .is_some_and(|it| memchr::memmem::find(it.text().unwrap_or_default(), line.as_bytes()).is_some()))
    };
    if has_line(repo.file(start, path)?)? {
        return Ok(false);
    }
    for commit in &repo.divergence(&[tip], &[start])?.only_ours {
        let version = repo.file(*commit, path)?;
        if versions.insert(version) && has_line(version)? {
            return Ok(true);
        }
    }
    Ok(false)
}
