//! Where a caller stands, and what a path means from there.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::owner;
use crate::{
    base::{
        error::{Error, Result},
        limits,
        platform::paths,
    },
    git::checkout::{Git, canonical},
    notes::{area, area::Area},
};

/// Where a relative path starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PathStart {
    /// A tool's path starts at the root, unless it exists only below the caller's directory.
    Root,
    /// A path from the command line or a hook starts at the caller's directory.
    Directory,
}

/// The caller's directory and the project around it. The default has no disk at all.
#[derive(Debug, Clone, Default)]
pub(crate) struct Workspace(Option<Surroundings>);

#[derive(Debug, Clone)]
struct Surroundings {
    directory: PathBuf,
    /// The worktree's root, or outside git the directory itself.
    root: PathBuf,
    git: Option<Git>,
    /// Why the repository here cannot be used.
    refusal: Option<Error>,
    anchor: PathStart,
    /// A path from the root that has just been found to lie in no other repository.
    owned: Option<String>,
}

impl Workspace {
    pub(crate) fn at(directory: &Path, anchor: PathStart) -> Result<Self> {
        let directory = canonical(directory).map_err(|cause| Error::file("enter", directory, cause))?;
        let (root, git, refusal) = match Git::find(&directory) {
            Ok(git) => (git.as_ref().map_or(&directory, |git| &git.root).clone(), git, None),
            Err(refusal) => (refusal.root, None, Some(refusal.error)),
        };
        Ok(Self(Some(Surroundings { directory, root, git, refusal, anchor, owned: None })))
    }

    /// The same project for a caller whose relative paths start elsewhere, even outside it.
    pub(crate) fn seen_from(&self, other: &Self) -> Self {
        let disks = self.0.as_ref().zip(other.directory());
        Self(disks.map(|(disk, directory)| Surroundings {
            directory: directory.to_owned(),
            owned: None,
            ..disk.clone()
        }))
    }

    /// Fails where git would, so that nobody works on unaware in a store of their own.
    pub(crate) fn check_repository(&self) -> Result<()> {
        self.0.as_ref().and_then(|disk| disk.refusal.clone()).map_or(Ok(()), Err)
    }

    /// Where an area is on the disk, unless it is a name of its own.
    pub(crate) fn path_of(&self, area: &Area) -> Option<PathBuf> {
        let path = Some(area.path()).filter(|_| area.is_path())?;
        Some(area::normalise(&with_forward_slashes(&self.root()?.join(path))).into())
    }

    /// The same project from another directory, if that belongs to it.
    pub(crate) fn moved_to(&self, directory: &Path) -> Option<Self> {
        let here = self.0.as_ref()?;
        let there = Self::at(directory, here.anchor).ok()?.0?;
        let common_dir = |disk: &Surroundings| disk.git.as_ref().map(|git| git.common_dir.clone());
        if here.git.is_some() && common_dir(here) == common_dir(&there) {
            return Some(Self(Some(there)));
        }
        there
            .directory
            .starts_with(&here.root)
            .then(|| Self(Some(Surroundings { directory: there.directory, owned: None, ..here.clone() })))
    }

    /// The same directory as a part of the repository that has this one as a submodule, or else of a
    /// plain folder that `init` has set up.
    pub(crate) fn enclosing(&self) -> Option<Self> {
        let disk = self.0.as_ref()?;
        let above = disk.root.parent()?;
        let superproject = self.git().and_then(|inner| {
            Git::discover(above).filter(|outer| {
                inner.git_dir.starts_with(outer.git_dir.join("modules"))
                    || outer.has_submodule_at(&inner.root)
            })
        });
        let root = superproject.as_ref().map(|outer| &*outer.root).or_else(|| owner::marked_root(above))?;
        Some(Self(Some(Surroundings {
            root: root.to_owned(),
            git: superproject,
            owned: None,
            ..disk.clone()
        })))
    }

    /// Whether a path is below the root with no other worktree or repository in between.
    pub(crate) fn directly_contains(&self, path: &Path) -> bool {
        let mut folders = path.ancestors().skip(1);
        folders.find(|folder| Some(*folder) == self.root() || Git::may_be_rooted_at(folder)) == self.root()
    }

    /// Whether a path as it was given is this project's for certain. If so, cleaning it needs no second look.
    pub(crate) fn finds_own(&mut self, text: &str) -> bool {
        let is_plain = |part: &str| !["", ".", ".."].contains(&part) && !part.contains(['\\', ':']);
        let text = text.trim().trim_end_matches('/');
        let is_at_root =
            |disk: &&mut Surroundings| disk.directory == disk.root && text.split('/').all(is_plain);
        let Some(Surroundings { root, owned, .. }) = self.0.as_mut().filter(is_at_root) else { return false };
        let folders = text.match_indices('/').map(|(end, _)| &text[..end]);
        let is_own = folders.chain([text]).all(|path| !Git::may_be_rooted_at(&root.join(path)));
        *owned = is_own.then(|| text.to_owned());
        is_own
    }

    pub(crate) fn root(&self) -> Option<&Path> {
        Some(&self.0.as_ref()?.root)
    }

    pub(crate) fn directory(&self) -> Option<&Path> {
        Some(&self.0.as_ref()?.directory)
    }

    pub(crate) fn git(&self) -> Option<&Git> {
        self.0.as_ref()?.git.as_ref()
    }

    /// The host and the root, which together name a worktree.
    pub(crate) fn place(&self) -> String {
        self.place_of(self.root().unwrap_or(Path::new("")))
    }

    /// The name of another worktree of this clone.
    pub(crate) fn place_of(&self, root: &Path) -> String {
        super::sharing::Host::of(self.git()).place_of(root)
    }

    /// The branch that is checked out here, or the start of a detached commit's id, or empty.
    pub(crate) fn branch(&self) -> String {
        let Some(git) = self.git() else { return String::new() };
        let detached = || git.head_commit().map(|commit| format!("{:.7}", commit.short()));
        git.branch().map(|name| name.to_string()).or_else(detached).unwrap_or_default()
    }

    /// Checks and cleans an area that a caller gave.
    pub(crate) fn area(&self, text: &str) -> Result<Area> {
        limits::check_required_text("area", text.trim(), limits::AREA_BYTES)?;
        let file = self.0.as_ref().and_then(|disk| disk.oddly_named_file(text, disk.anchor));
        let area = file.unwrap_or_else(|| self.find_place(self.clean(text, Surroundings::resolve)));
        // A `file://` URI can spell NUL as `%00`, and the caller's directory adds to the length.
        limits::check_text("area", area.shown(), limits::AREA_BYTES)?;
        Ok(area)
    }

    /// Checks and cleans several areas, and drops repeats.
    pub(crate) fn areas(&self, texts: &[String]) -> Result<Vec<Area>> {
        limits::check_count("areas (area and also)", texts.len(), limits::AREAS_PER_CALL)?;
        let mut areas: Vec<Area> = Vec::new();
        for text in texts {
            let area = self.area(text)?;
            if areas.iter().all(|earlier| earlier.key() != area.key()) {
                areas.push(area);
            }
        }
        Ok(areas)
    }

    /// Cleans an area from an import or an older database, where relative paths start at the root.
    pub(crate) fn stored_area(&self, text: &str) -> Area {
        if let Some(file) = self.0.as_ref().and_then(|disk| disk.oddly_named_file(text, PathStart::Root)) {
            return file;
        }
        let area = self
            .clean(text, |disk, path| area::is_absolute(path).then(|| disk.resolve_absolute(path)).flatten());
        self.find_place(area).with_pattern_of(text)
    }

    /// Only the disk can tell `configure:3`, a line of a file, from `ticket:3`.
    fn find_place(&self, area: Area) -> Area {
        let is_file = |place: &Area| self.root().is_some_and(|root| root.join(place.path()).is_file());
        area.as_place_in_file().filter(is_file).unwrap_or(area)
    }

    fn clean(&self, text: &str, resolve: impl Fn(&Surroundings, &str) -> Option<String>) -> Area {
        let text = text.trim();
        let decoded = file_uri_path(text);
        let text = &*paths::native(decoded.as_deref().unwrap_or(text));
        // Unlike `.`, `./` is a path like any other where paths start at the caller's directory.
        let is_path = |disk: &&Surroundings| {
            let is_directory = disk.anchor == PathStart::Directory && matches!(text, "./" | ".\\");
            area::is_path(text) && (is_directory || !area::means_whole_project(text))
        };
        let Some(disk) = self.0.as_ref().filter(is_path) else { return Area::clean(text) };
        let (path, place) = area::split_place(text);
        let path = path.replace('\\', "/");
        match resolve(disk, &path) {
            Some(resolved) if path.ends_with('/') => Area::clean(&format!("{resolved}/{place}")),
            Some(resolved) => Area::clean(&format!("{resolved}{place}")),
            None => Area::clean(text),
        }
    }
}

impl Surroundings {
    /// The file that has exactly this name, if cleaning would take a part of it for a pattern, a place or padding.
    fn oddly_named_file(&self, text: &str, start: PathStart) -> Option<Area> {
        let is_odd = text.contains(['*', ':', '#', '\\']) || text.split('/').any(|name| name.trim() != name);
        if !is_odd {
            return None;
        }
        let starts = [Some(&self.root).filter(|_| start == PathStart::Root), Some(&self.directory)];
        let file = starts.into_iter().flatten().map(|start| start.join(text)).find(|file| file.is_file())?;
        let from_root = self.within_project(&with_forward_slashes(&file))?;
        from_root.strip_prefix("./").map(Area::of_file)
    }

    /// The path from the root, or `None` if the path is to stay as it was written.
    fn resolve(&self, path: &str) -> Option<String> {
        if area::is_absolute(path) {
            return self.resolve_absolute(path);
        }
        if let Some(owned) = self.owned.as_ref().filter(|it| *it == path.trim_end_matches('/')) {
            return Some(format!("./{owned}"));
        }
        let exists_below = |start: &Path| start.join(Area::clean(path).path()).exists();
        // `ticket:1` is a name of its own, wherever it is said, unless a file here is called `ticket`.
        let is_name = || {
            let head = path.split_once(':').filter(|_| !path.contains('/'));
            head.is_some_and(|(head, _)| !self.directory.join(head).is_file())
        };
        let from_directory = self.directory != self.root
            && ((self.anchor == PathStart::Directory && !is_name())
                || (!exists_below(&self.root) && exists_below(&self.directory)));
        let start = if from_directory { &self.directory } else { &self.root };
        let absolute = format!("{}/{path}", with_forward_slashes(start));
        let from_root = |below| format!("./{}/{path}", with_forward_slashes(below));
        Some(
            self.within_project(&absolute)
                .unwrap_or_else(|| start.strip_prefix(&self.root).map_or(absolute, from_root)),
        )
    }

    fn resolve_absolute(&self, path: &str) -> Option<String> {
        self.within_project(path).or_else(|| {
            let cleaned = Area::clean(path);
            let from_root = cleaned.path().trim_start_matches('/');
            (!Path::new(cleaned.path()).exists() && self.root.join(from_root).exists())
                .then(|| format!(".{path}"))
        })
    }

    /// An absolute path, from the root of whichever of our worktrees holds it.
    fn within_project(&self, absolute: &str) -> Option<String> {
        let normal = area::normalise(absolute);
        let path = Some(Path::new(&normal)).filter(|path| path.is_absolute())?;
        self.strip_worktree(path).or_else(|| {
            let (existing, real) =
                path.ancestors().find_map(|folder| Some((folder, canonical(folder).ok()?)))?;
            self.strip_worktree(&real.join(path.strip_prefix(existing).ok()?))
        })
    }

    /// The path from the nearest worktree's root, since one worktree may lie inside another.
    fn strip_worktree(&self, path: &Path) -> Option<String> {
        let is_ours = |folder: &Path| {
            let same_repository =
                |ours: &Git| Git::rooted_at(folder).is_some_and(|git| git.common_dir == ours.common_dir);
            folder == self.root || self.git.as_ref().is_some_and(same_repository)
        };
        let rest = path.strip_prefix(path.ancestors().find(|folder| is_ours(folder))?).ok()?;
        Some(if rest.as_os_str().is_empty() {
            ".".to_owned()
        } else {
            format!("./{}", with_forward_slashes(rest))
        })
    }
}

fn with_forward_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

fn file_uri_path(text: &str) -> Option<String> {
    let rest = text.get(7..).filter(|_| text[..7].eq_ignore_ascii_case("file://"))?;
    let path = percent_decode_str(rest.strip_prefix("localhost").unwrap_or(rest)).decode_utf8_lossy();
    // `file:///C:/x` is `C:/x`.
    let drive = path.strip_prefix('/').filter(|rest| !rest.starts_with('/') && area::is_absolute(rest));
    Some(drive.unwrap_or(&path).to_owned())
}
