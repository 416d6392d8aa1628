//! Every place on the map: the worktree's files and folders, and the other areas that have marks.

use std::collections::HashMap;

use serde::Serialize;

use crate::{base::text::fold, notes::area::Area};

/// An index into the tree. A parent's index is always lower than its child's.
pub(super) type Id = usize;

pub(super) const ROOT: Id = 0;
pub(super) const OTHER_AREAS: Id = 1;

/// Names the group of areas that are not paths. No area is spelled so once it has been cleaned.
pub(super) const OTHER_AREAS_PATH: &str = "*";

const MOST_MISTYPED: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum NodeKind {
    File,
    Folder,
    /// A path that this worktree does not list: deleted, ignored, or on another branch.
    Absent,
    /// A module, ticket or any other name.
    Topic,
    /// The parent of all topics, which is not an area itself.
    Group,
    /// The children of a folder that did not fit.
    Rest,
}

pub(super) struct Node {
    pub(super) path: String,
    /// Where the last segment of the path starts.
    name_at: usize,
    pub(super) sort: NodeKind,
    pub(super) parent: Id,
}

impl Node {
    pub(super) fn name(&self) -> &str {
        if self.sort == NodeKind::Group { "Other areas" } else { &self.path[self.name_at..] }
    }
}

#[derive(Default)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    by_key: HashMap<String, Id>,
}

impl Tree {
    pub(super) fn of_files(paths: &[String]) -> Self {
        let mut tree = Self::default();
        tree.add(String::new(), Node { path: ".".into(), name_at: 0, sort: NodeKind::Folder, parent: ROOT });
        tree.nodes.push(Node {
            path: OTHER_AREAS_PATH.into(),
            name_at: 0,
            sort: NodeKind::Group,
            parent: ROOT,
        });
        for path in paths {
            tree.add_path(path, NodeKind::File);
        }
        tree
    }

    /// The files and folders whose keys hold this text: those that start with it, then the shortest.
    pub(super) fn containing(&self, text: &str, most: usize) -> Vec<Id> {
        let found = self.by_key.iter().filter(|(key, _)| !key.is_empty() && key.contains(text));
        let mut found = Vec::from_iter(found.map(|(key, id)| (!key.starts_with(text), key.len(), *id)));
        found.sort_unstable();
        found.into_iter().take(most).map(|(.., id)| id).collect()
    }

    /// The file or folder that a key may be a slip for: all but a few letters in one place are the same.
    pub(super) fn most_like(&self, key: &str) -> Option<Id> {
        let difference = |other: &str| {
            let start = key.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
            let end = key.bytes().rev().zip(other.bytes().rev()).take_while(|(a, b)| a == b).count();
            key.len().max(other.len()) - (start + end).min(key.len()).min(other.len())
        };
        let nearest = self.by_key.iter().map(|(other, id)| (difference(other), *id)).min();
        nearest.filter(|(letters, _)| *letters <= MOST_MISTYPED).map(|(_, id)| id)
    }

    fn add_path(&mut self, path: &str, sort: NodeKind) -> Id {
        let key = fold(path);
        if let Some(id) = self.by_key.get(&key) {
            return *id;
        }
        let (parent, name_at) = match path.rsplit_once('/') {
            Some((folder, _)) => (self.add_path(folder, NodeKind::Folder), folder.len() + 1),
            None => (ROOT, 0),
        };
        self.add(key, Node { path: path.to_owned(), name_at, sort, parent })
    }

    fn add(&mut self, key: String, node: Node) -> Id {
        self.by_key.insert(key, self.nodes.len());
        self.nodes.push(node);
        self.nodes.len() - 1
    }
}

/// The tree of files, which views share, with the areas that one view adds to it.
pub(super) struct Places<'a> {
    files: &'a Tree,
    added: Tree,
}

impl<'a> Places<'a> {
    pub(super) fn new(files: &'a Tree) -> Self {
        Self { files, added: Tree::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.files.nodes.len() + self.added.nodes.len()
    }

    pub(super) fn node(&self, id: Id) -> &Node {
        self.files.nodes.get(id).unwrap_or_else(|| &self.added.nodes[id - self.files.nodes.len()])
    }

    pub(super) fn find(&self, key: &str) -> Option<Id> {
        let added = || Some(self.added.by_key.get(key)? + self.files.nodes.len());
        self.files.by_key.get(key).copied().or_else(added)
    }

    /// The file or folder of just this name, which as a typed area could mean another, as `a*b.txt` does.
    pub(super) fn exactly(&self, path: &str) -> Option<Area> {
        let area = Area::of_file(path);
        self.find(area.key()).filter(|id| self.node(*id).path == path).map(|_| area)
    }

    /// The node and those that enclose it, nearest first.
    pub(super) fn ancestry(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |id| (*id != ROOT).then(|| self.node(*id).parent))
    }

    /// Finds an area's node, or adds one: among the files if it is known to be one or lies in a
    /// folder of theirs, and otherwise among the other areas.
    pub(super) fn place(&mut self, area: &Area, is_file: bool) -> Id {
        if let Some(id) = self.find(area.key()) {
            return id;
        }
        let path = area.path().trim_end_matches('/');
        let split = if area.is_inside() {
            path.rsplit_once('/')
        } else {
            path.rsplit_once("::").filter(|(module, _)| !module.is_empty() && !module.contains('/'))
        };
        let split = split.map(|(outer, name)| (Area::clean(outer), path.len() - name.len()));
        let (parent, name_at) = match split.filter(|(outer, _)| outer.key().len() < area.key().len()) {
            Some((outer, name_at)) => (self.place(&outer, is_file), name_at),
            None if is_file && area.is_inside() => (ROOT, 0),
            None => (OTHER_AREAS, 0),
        };
        let is_topic =
            !area.is_inside() || matches!(self.node(parent).sort, NodeKind::Topic | NodeKind::Group);
        let sort = if is_topic { NodeKind::Topic } else { NodeKind::Absent };
        // A crate can have its folder's name. Its modules then keep their `::`, to stand apart from files.
        let is_among_files = is_topic && !matches!(self.node(parent).sort, NodeKind::Topic | NodeKind::Group);
        let name_at = if is_among_files { name_at.saturating_sub("::".len()) } else { name_at };
        let node = Node { path: path.to_owned(), name_at, sort, parent };
        self.files.nodes.len() + self.added.add(area.key().to_owned(), node)
    }
}
