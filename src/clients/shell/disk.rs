//! Looks at the disk for a command's paths, a bounded number of times.

use std::{cell::Cell, fs, path::Path};

use glob::{MatchOptions, Pattern};

use crate::{
    base::{limits::AREA_BYTES, platform::paths},
    git::Git,
    notes::area::{is_absolute, normalise},
};

/// Where `cd $SOMEWHERE` leads. It is outside any project, so its files are passed over.
pub(super) const UNKNOWN: &str = "/(unknown)";

const MOST_LOOKS: usize = 20_000;

pub(super) struct BoundedDisk<'a> {
    /// The event's directory, where relative paths start.
    pub(super) directory: &'a Path,
    looks: Cell<usize>,
}

impl<'a> BoundedDisk<'a> {
    pub(super) fn at(directory: &'a Path) -> Self {
        Self { directory, looks: Cell::new(0) }
    }

    fn may_look(&self) -> bool {
        self.looks.replace(self.looks.get() + 1) < MOST_LOOKS
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.may_look() && self.directory.join(path).exists()
    }

    pub(super) fn has_folder(&self, path: &str) -> bool {
        self.may_look() && self.directory.join(path).is_dir()
    }

    /// The way up from `here` to the root of its worktree.
    pub(super) fn way_to_root(&self, here: &str) -> Option<String> {
        (0..32)
            .map(|levels| "../".repeat(levels))
            .find(|up| self.may_look() && Git::may_be_rooted_at(&self.directory.join(join(here, up))))
    }

    /// The paths that a pattern stands for, from `here`.
    pub(super) fn matches(&self, here: &str, pattern: &str) -> Vec<String> {
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let pattern = &*paths::native(pattern);
        // The start is `/`, a drive such as `C:/`, or nothing.
        let start = pattern.find('/').filter(|_| is_absolute(pattern)).map_or(0, |slash| slash + 1);
        let mut found = vec![pattern[..start].to_owned()];
        for segment in pattern[start..].split('/').filter(|segment| !segment.is_empty()) {
            let matcher =
                segment.contains(['*', '?', '[']).then(|| Pattern::new(&segment.replace("**", "*")));
            let inside = |folder: &String| -> Vec<String> {
                let Some(Ok(matcher)) = &matcher else {
                    return Vec::from_iter(
                        Some(join(folder, segment)).filter(|it| self.has(&join(here, it))),
                    );
                };
                let entries = self.may_look().then(|| fs::read_dir(self.directory.join(join(here, folder))));
                let entries =
                    entries.into_iter().flatten().flatten().flatten().take_while(|_| self.may_look());
                let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
                names.filter(|name| matcher.matches_with(name, options)).map(|it| join(folder, &it)).collect()
            };
            found = found.iter().flat_map(inside).collect();
        }
        found.sort_unstable();
        found
    }
}

/// The absolute form of `~` or `~/…`.
pub(crate) fn below_home(path: &str) -> Option<String> {
    let rest = path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
    Some(std::env::home_dir()?.to_str()?.replace('\\', "/") + rest)
}

/// A path too long for any project becomes unknown, so that no line makes paths grow without end.
pub(super) fn join(directory: &str, path: &str) -> String {
    let path = &*paths::native(path);
    if directory.len() + path.len() > AREA_BYTES {
        UNKNOWN.to_owned()
    } else if directory.is_empty() || is_absolute(path) {
        path.to_owned()
    } else if directory == UNKNOWN {
        UNKNOWN.to_owned()
    } else {
        normalise(&format!("{}/{path}", directory.trim_end_matches('/')))
    }
}
