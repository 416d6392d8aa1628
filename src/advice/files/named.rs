//! Finds the project's files that a stack trace, a test's id or a module's path stands for.

use std::collections::HashMap;

use super::Files;
use crate::{
    clients::shell::run::Name,
    git::{Repository, last_part},
    notes::{area::Area, observation::File},
};

const MOST_FILES: usize = 24;
/// The files that stand for their folder's module.
const INDEX_FILES: [&str; 3] = ["/mod", "/__init__", "/index"];

impl Files<'_> {
    /// Each with the lines or the symbol that it was named with as its focus.
    pub(crate) fn named(&mut self, names: &[Name]) -> Vec<File> {
        let workspace = self.workspace();
        let Some(root) = workspace.root().filter(|_| !names.is_empty()) else { return Vec::new() };
        let listing = self.repo().and_then(|repo| committed_paths(&repo)).unwrap_or_default();
        let (committed, mut found) = (Committed::of(&listing), Vec::<File>::new());
        for name in names {
            let exists = |area: &Area| {
                let path = root.join(area.path());
                area.is_inside()
                    && !area.is_whole_project()
                    && (path.is_file() || name.is_in_command && path.is_dir())
            };
            let given = [workspace.area(&name.text).ok(), Some(Area::clean(&name.text))];
            let area = given
                .into_iter()
                .flatten()
                .find(exists)
                .or_else(|| committed.find(&name.text).map(Area::clean));
            let Some(area) = area else { continue };
            let at = found.iter().position(|file| file.area.key() == area.key()).unwrap_or(found.len());
            if at == found.len() && at < MOST_FILES {
                found.push(self.observe(area));
            }
            if let Some(file) = found.get_mut(at) {
                self.focus_on_place(file, &name.place);
            }
        }
        found
    }
}

/// The paths of all committed files, each followed by a NUL. Reading every tree would be slow at each failure.
fn committed_paths(repo: &Repository) -> Option<String> {
    let head = repo.git.head_commit()?;
    let list =
        || repo.changes(None, head).map(|all| String::from_iter(all.iter().flat_map(|it| [&*it.path, "\0"])));
    repo.cache.remember(&("committed paths", head), list).ok()
}

/// Paths by the last part of their module's name, each with that name.
struct Committed<'a>(HashMap<&'a str, Vec<(&'a str, &'a str)>>);

impl<'a> Committed<'a> {
    fn of(listing: &'a str) -> Self {
        let mut paths: HashMap<_, Vec<_>> = HashMap::new();
        for path in listing.split_terminator('\0') {
            let module = module_of(path);
            paths.entry(last_part(module)).or_default().push((module, path));
        }
        Self(paths)
    }

    /// Tools print paths from a package's folder, or only a file's name. A name that fits several counts for none.
    fn find(&self, name: &str) -> Option<&'a str> {
        let path = name.trim_start_matches("./");
        let by_path = self.only(module_of(path), |_, known| ends_with_parts(known, path));
        if by_path.is_some() || name.contains(['/', '\\']) {
            return by_path;
        }
        let parts = Vec::from_iter(
            name.trim_start_matches("crate::").split([':', '.', '$', '#']).filter(|it| !it.is_empty()),
        );
        // One word before a dot is most often a variable.
        let fewest = if name.contains("::") || name.starts_with("test") { 1 } else { 2 };
        // The first part may be a package's name, which is in no path.
        let mut runs =
            (fewest..=parts.len()).rev().map(|end| 0..end).chain((3..=parts.len()).rev().map(|end| 1..end));
        runs.find_map(|run| {
            let module = parts[run].join("/");
            self.only(&module, |known, path| ends_with_parts(known, &module) && !is_prose(path))
        })
    }

    fn only(&self, module: &str, fits: impl Fn(&str, &str) -> bool) -> Option<&'a str> {
        let mut fitting = self.0.get(last_part(module))?.iter().filter(|(module, path)| fits(module, path));
        fitting.next().filter(|_| fitting.next().is_none()).map(|(_, path)| *path)
    }
}

fn module_of(path: &str) -> &str {
    let stem = path.rsplit_once('.').filter(|(_, end)| !end.contains('/')).map_or(path, |(stem, _)| stem);
    INDEX_FILES.iter().find_map(|index| stem.strip_suffix(index)).unwrap_or(stem)
}

fn ends_with_parts(path: &str, end: &str) -> bool {
    path.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with('/'))
}

fn is_prose(path: &str) -> bool {
    [".md", ".rst", ".txt"].iter().any(|end| path.ends_with(end))
}
