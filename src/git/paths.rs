//! The parts of a path as git spells it: from the root, with forward slashes.

/// The folders on the way to a path, the outermost first.
pub(crate) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

/// A file at the root has no folder.
pub(crate) fn folder_of(path: &str) -> Option<&str> {
    Some(path.rsplit_once('/')?.0)
}

pub(crate) fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
