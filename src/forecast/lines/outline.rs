//! What this clone tells others of its own lines of work: paths, ids and ranges.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::{
    Lines, disk,
    disk::{Uncommitted, Version},
    history::Ancestry,
    line::{Checkout, Line},
    process::{Found, is_past},
    stamp,
};
use crate::{
    base::time::Millis,
    code::diff::Diff,
    forecast::{
        patches::patches,
        report::{Incomplete, Role},
    },
    notes::shared_branch::{
        BRANCH_BYTES, FILES_IN_A_BRANCH, NEWEST_COMMITS, SharedBranch, SharedChange, is_file_path,
    },
};

const MOST_PUBLISHED: usize = 100;
/// How long an edit that no hook saw may go unnoticed.
const SCAN_LIFE: Millis = 30_000;

/// What is known of a worktree's latest changes.
#[derive(Default)]
pub(crate) struct Recent<'a> {
    /// Files that may have changed since its last scan.
    pub(crate) edited: &'a [String],
    /// Whether that scan is too old in any case.
    pub(crate) needs_scan: bool,
}

/// What the last look at a line found, so that only files which have changed are compared again.
#[derive(Default, Serialize, Deserialize)]
struct Kept {
    #[serde(skip)]
    has_news: bool,
    scan_tried_at: Millis,
    files: HashMap<String, (Option<u64>, Option<SharedChange>)>,
}

/// A line, the commit from which its changes count, and whether they come with their code.
struct Scope<'a> {
    line: &'a Line,
    base: &'a str,
    with_text: bool,
}

impl Scope<'_> {
    /// During a merge or a rebase the files hold others' changes, so only commits count.
    fn checkout(&self) -> Option<&Checkout> {
        self.line.checkout.as_deref().filter(|checkout| !checkout.is_midway)
    }

    /// Changes with the file, and with the one that it has become. There is none just after a change.
    fn stamp(&self, path: &String, change: Option<&SharedChange>) -> Option<u64> {
        let ends = [path].into_iter().chain(change.and_then(|change| change.moved_to.as_ref()));
        self.checkout().map_or(Some(0), |checkout| stamp::digest(ends.map(|it| checkout.root.join(it))))
    }
}

impl Lines {
    /// The lines that are this clone's to publish, or nothing while some are not known.
    pub(crate) fn own_lines(&self) -> Option<Vec<&Line>> {
        let own = self.survey.lines.iter().filter(|line| self.is_published(line)).take(MOST_PUBLISHED);
        Some(Vec::from_iter(own))
            .filter(|own| self.survey.gap.is_none() && own.iter().all(|it| it.fork.is_some()))
    }

    pub(crate) fn is_published(&self, line: &Line) -> bool {
        let is_here = line.role == Role::Local
            || line.role == Role::Default && self.default_branch() == Some(&line.name);
        is_here && !self.selection().is_ignored(line)
    }

    /// Changes whenever a ref does. There is none just after a change.
    pub(crate) fn refs_stamp(&self) -> Option<u64> {
        self.survey.stamp.digest()
    }

    /// A line with all that it holds beyond what others can fetch as the default branch.
    pub(crate) fn outline(&self, line: &Line, recent: &Recent<'_>, with_text: bool) -> Option<SharedBranch> {
        self.note(self.outline_of(line, recent, with_text))
    }

    fn outline_of(&self, line: &Line, recent: &Recent<'_>, with_text: bool) -> Found<SharedBranch> {
        let mut shared = SharedBranch {
            name: line.name.clone(),
            place: line.place().unwrap_or_default(),
            committed_at: line.committed_at,
            changed_at: line.committed_at,
            // Only for a worktree, or every branch would be published again after each fetch.
            trunk: if line.checkout.is_some() { self.trunk_at_origin()? } else { None },
            ..SharedBranch::default()
        };
        let ancestry = self.shared_ancestry(line)?;
        let Some(base) = ancestry.bases.first() else { return Ok(SharedBranch { is_cut: true, ..shared }) };
        self.add_changes(&mut shared, &Scope { line, base, with_text }, recent)?;
        if !self.selection().is_recent(line, shared.changed_at) {
            shared.changes.clear();
        }
        if !shared.changes.is_empty() {
            shared.own_commits = ancestry.ahead;
            shared.is_pushed = self.at_origin(&line.name)?.is_some_and(|(id, _)| id == line.tip);
            shared.commits = self.newest_commits(&line.tip, base)?;
            shared.intent =
                Some(line.subject.replace('\0', "")).filter(|it| ancestry.ahead > 0 && !it.is_empty());
        }
        Ok(shared)
    }

    /// How a line stands to the default branch that other clones can fetch.
    pub(super) fn shared_ancestry(&self, line: &Line) -> Found<Ancestry> {
        match &self.survey.pushed_trunk {
            Some(pushed) if self.survey.trunk != [pushed.clone()] => {
                self.source.ancestry(&line.tip, std::slice::from_ref(pushed))
            }
            _ => line.fork.clone().ok_or(Incomplete::Unfinished),
        }
    }

    fn add_changes(&self, shared: &mut SharedBranch, scope: &Scope<'_>, recent: &Recent<'_>) -> Found<()> {
        let root = scope.checkout().map(|checkout| &checkout.root);
        let key = ("outline", root, scope.base, &scope.line.tip, scope.with_text);
        let mut kept: Kept = self.source.cache.get(&key).unwrap_or_default();
        let scan = root
            .map_or(Some(Uncommitted::new()), |_| self.recent_scan(scope.line, recent.needs_scan, &mut kept));
        shared.is_cut = scan.is_none();
        let scanned = scan.unwrap_or_default();
        let paths = self.candidates(scope, &scanned, recent, &kept)?;
        shared.is_cut |= paths.len() > FILES_IN_A_BRANCH;

        let mut room = BRANCH_BYTES;
        for path in paths.into_iter().take(FILES_IN_A_BRANCH) {
            let known = kept.files.get(&path);
            let stamp = scope.stamp(&path, known.and_then(|(_, change)| change.as_ref()));
            if stamp.is_none() || known.is_none_or(|(earlier, _)| *earlier != stamp) {
                let found = self.note(self.change_to(scope, &path, scanned.contains_key(&path)));
                shared.is_cut |= found.is_none();
                kept.has_news = true;
                kept.files.extend(found.map(|change| (path.clone(), (stamp, change))));
            }
            let Some((_, Some(change))) = kept.files.get(&path) else { continue };
            let Some(change) = fitted(&path, change.clone(), &mut room) else {
                shared.is_cut = true;
                continue;
            };
            if let Some(root) = root.filter(|_| !change.is_committed) {
                let edited_at = disk::edited_at(root, change.moved_to.as_ref().unwrap_or(&path));
                shared.changed_at = shared.changed_at.max(edited_at);
            }
            shared.changes.insert(path, change);
        }
        if kept.has_news {
            self.source.cache.put(&key, &kept);
        }
        Ok(())
    }

    /// The files that the line may change. Where not all fit, those that are being edited matter most.
    fn candidates(
        &self,
        scope: &Scope<'_>,
        scanned: &Uncommitted,
        recent: &Recent<'_>,
        kept: &Kept,
    ) -> Found<Vec<String>> {
        let mut paths = BTreeSet::from_iter(self.unlanded_files(scope.line, None)?);
        if scope.line.is_trunk {
            let changes = self.source.changes(scope.base, &scope.line.tip)?;
            paths.extend(changes.iter().flat_map(|it| it.moved_from.iter().chain([&it.path]).cloned()));
        }
        if scope.checkout().is_some() {
            let changed = kept.files.iter().filter(|(_, (_, change))| change.is_some()).map(|(path, _)| path);
            paths.extend(scanned.keys().chain(recent.edited).chain(changed).cloned());
        }
        let is_edited = |path: &String| {
            let is_uncommitted = |change: &SharedChange| !change.is_committed;
            scanned.contains_key(path)
                || recent.edited.contains(path)
                || kept.files.get(path).is_some_and(|(_, change)| change.as_ref().is_some_and(is_uncommitted))
        };
        let mut paths = Vec::from_iter(paths);
        paths.sort_by_cached_key(|path| (self.config.is_quiet(path), !is_edited(path)));
        Ok(paths)
    }

    /// What the worktree has not committed. A scan that there is no time for is not tried at every event.
    fn recent_scan(&self, line: &Line, is_needed: bool, kept: &mut Kept) -> Option<Uncommitted> {
        let last = self.last_scan(line);
        let newest = last.as_ref().map_or(0, |(time, _)| *time).max(kept.scan_tried_at);
        if is_needed || !(0..SCAN_LIFE).contains(&self.now.saturating_sub(newest)) {
            (kept.scan_tried_at, kept.has_news) = (self.now, true);
            // A deleted file may have turned up at another path.
            let deleted =
                kept.files.values_mut().filter(|(_, it)| it.as_ref().is_some_and(|it| it.result.is_none()));
            deleted.for_each(|(stamp, _)| *stamp = None);
            if let Ok(changes) = self.source.in_half_the_time(|| self.scan(line)) {
                return Some((*changes).clone());
            }
        }
        last.map(|(_, changes)| changes)
    }

    fn change_to(&self, scope: &Scope<'_>, path: &str, is_scanned: bool) -> Found<Option<SharedChange>> {
        let &Scope { line, base, with_text } = scope;
        if is_past(self.source.deadline.get()) {
            return Err(Incomplete::Unfinished);
        }
        if !is_file_path(path) {
            return Err(Incomplete::Unreadable(path.to_owned()));
        }
        let version_of = |path: &str| -> Found<Version> {
            if let Some(checkout) = scope.checkout() {
                let version = self.present(line, path)?;
                if version.edited_at.is_none() || is_scanned || !self.is_overlooked(checkout, path)? {
                    return Ok(version);
                }
            }
            Ok(Version { content: self.source.committed(&line.tip, path)?, edited_at: None })
        };
        let entry = self.source.entry(base, path)?.filter(|entry| !entry.is_folder());
        let (start, mut version, mut moved_to) =
            (self.source.content(entry.as_ref())?, version_of(path)?, None);
        if version.content == start {
            return Ok(None);
        }
        if !version.content.exists() {
            moved_to = self.destination(line, base, path)?;
            version = moved_to.as_deref().map_or(Ok(version), version_of)?;
        }
        // A new file that nobody has committed may not be meant for others at all.
        let with_text = with_text && (version.edited_at.is_none() || start.exists());
        let diff = Diff::between(&start, &version.content).filter(|_| version.content.exists());
        Ok(Some(SharedChange {
            base: entry.map(|entry| entry.id),
            result: version.content.exists().then(|| version.content.digest()),
            moved_to,
            patches: diff.map(|diff| patches(&diff, with_text)),
            is_committed: version.edited_at.is_none(),
        }))
    }

    fn newest_commits(&self, tip: &str, base: &str) -> Found<Vec<String>> {
        let mut listed = String::new();
        if tip != base {
            let (most, range) = (format!("--max-count={NEWEST_COMMITS}"), format!("{base}..{tip}"));
            let list = || self.source.ask(&["rev-list", "--first-parent", &most, &range], "");
            listed = self.source.cache.remember(&("newest commits", &range), list)?;
        }
        Ok(listed.lines().chain([base]).map(str::to_owned).collect())
    }
}

/// The change, if it is valid and there is room. Code may take half of that, so it leaves some for ranges.
fn fitted(path: &str, mut change: SharedChange, room: &mut usize) -> Option<SharedChange> {
    if change.bytes(path) + BRANCH_BYTES / 2 > *room {
        change.patches.iter_mut().flatten().for_each(|patch| patch.text = None);
    }
    change.check(path).ok()?;
    *room = room.checked_sub(change.bytes(path))?;
    Some(change)
}
