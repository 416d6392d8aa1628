//! What a commit holds at a path, and the files that differ between two commits.

use std::{cmp::Ordering, rc::Rc};

use gix_object::{Kind, TreeRefIter};

use super::{CommitId, Entry, GitFailure, GitResult, Memo, ObjectId, RepoPath, Repository};

/// A folder's entries, in the order of their names.
#[derive(Default)]
pub(super) struct Tree(Vec<(Box<str>, Entry)>);

pub(super) type TreeDiffs = Memo<(Option<CommitId>, CommitId), Rc<[TreeChange]>>;

/// A file that differs between two versions of the project. A move is a deletion and an addition.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct TreeChange {
    pub(crate) path: RepoPath,
    pub(crate) before: Option<Entry>,
    pub(crate) after: Option<Entry>,
}

impl Repository {
    /// The file or folder at a path. The empty path is the root.
    pub(crate) fn entry(&self, commit: CommitId, path: &str) -> GitResult<Option<Entry>> {
        let mut found = Entry { mode: Entry::FOLDER, id: self.commit(commit)?.tree };
        for name in path.split('/').filter(|name| !name.is_empty()) {
            let Tree(entries) = &*self.tree(Some(found))?;
            let Ok(at) = entries.binary_search_by(|(other, _)| (**other).cmp(name)) else { return Ok(None) };
            found = entries[at].1;
        }
        Ok(Some(found))
    }

    /// The version of a file, link or submodule.
    pub(crate) fn file(&self, commit: CommitId, path: &str) -> GitResult<Option<Entry>> {
        Ok(self.entry(commit, path)?.filter(|entry| !entry.is_folder()))
    }

    pub(crate) fn has_folder(&self, commit: CommitId, path: &str) -> GitResult<bool> {
        Ok(self.entry(commit, path)?.is_some_and(|entry| entry.is_folder()))
    }

    /// The names of the files and folders directly in a folder.
    pub(crate) fn names_in(&self, commit: CommitId, folder: &str) -> GitResult<Vec<String>> {
        Ok(self.tree(self.entry(commit, folder)?)?.0.iter().map(|(name, _)| name.to_string()).collect())
    }

    /// With no earlier commit, every file of the later one is an addition. The changes are in the order of their paths.
    pub(crate) fn changes(&self, from: Option<CommitId>, to: CommitId) -> GitResult<Rc<[TreeChange]>> {
        self.diffs.remember((from, to), || {
            let before = from.map(|from| self.entry(from, "")).transpose()?.flatten();
            let mut changes = Vec::new();
            let mut open = vec![(RepoPath::default(), before, self.entry(to, "")?)];
            while let Some((folder, before, after)) = open.pop() {
                let (before, after) = (self.tree(before)?, self.tree(after)?);
                for (name, old, new) in side_by_side(&before, &after).filter(|(_, old, new)| old != new) {
                    let path = RepoPath::inside(&folder, name);
                    let [before, after] = [old, new].map(|entry| entry.filter(|it| !it.is_folder()));
                    if (before, after) != (old, new) {
                        open.push((path.clone(), old, new));
                    }
                    changes.extend((before != after).then_some(TreeChange { path, before, after }));
                }
            }
            changes.sort_unstable_by(|one, other| one.path.cmp(&other.path));
            Ok(changes.into())
        })
    }

    /// What a commit changed, against its first parent.
    pub(crate) fn changes_by(&self, commit: CommitId) -> GitResult<Rc<[TreeChange]>> {
        self.changes(self.commit(commit)?.parents.first().copied(), commit)
    }

    /// Anything but a folder has no entries.
    fn tree(&self, folder: Option<Entry>) -> GitResult<Rc<Tree>> {
        let Some(Entry { id, .. }) = folder.filter(Entry::is_folder) else { return Ok(Rc::default()) };
        self.objects.trees.remember(id, || {
            let mut entries = Vec::new();
            // git knows the empty tree without storing it.
            let bytes = if id.0.is_empty_tree() { Vec::new() } else { self.object(id, Kind::Tree)? };
            for entry in TreeRefIter::from_bytes(&bytes, id.0.kind()) {
                let entry = entry.map_err(|_| GitFailure::MissingObject)?;
                let version = Entry { mode: entry.mode.kind() as u16, id: ObjectId(entry.oid.to_owned()) };
                entries.push((Box::<str>::from(String::from_utf8_lossy(entry.filename)), version));
            }
            // A crafted tree could otherwise name a path outside the worktree, which is then read from the disk.
            entries.retain(|(name, _)| !matches!(&**name, "" | "." | ".." | ".git") && !name.contains('/'));
            entries.sort_by(|one, other| one.0.cmp(&other.0));
            Ok(Rc::new(Tree(entries)))
        })
    }
}

/// Each name of either tree, with what the two have under it.
fn side_by_side<'a>(
    before: &'a Tree,
    after: &'a Tree,
) -> impl Iterator<Item = (&'a str, Option<Entry>, Option<Entry>)> {
    let (mut before, mut after) = (before.0.iter().peekable(), after.0.iter().peekable());
    std::iter::from_fn(move || {
        let order = match (before.peek(), after.peek()) {
            (Some(old), Some(new)) => old.0.cmp(&new.0),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let (old, new) = (before.next_if(|_| order.is_le()), after.next_if(|_| order.is_ge()));
        Some((&*old.or(new)?.0, old.map(|it| it.1), new.map(|it| it.1)))
    })
}
