//! A line's files as they are now. Nothing that git ignores is read, and no link is followed.

use std::{
    collections::BTreeMap,
    fs,
    fs::{Metadata, OpenOptions},
    io,
    io::ErrorKind,
    path::Path,
    rc::Rc,
};

use serde::{Deserialize, Serialize};

use super::{
    Lines, far,
    line::{Checkout, Line},
    objects::read_content,
    process::Found,
    rules::files_above,
    stamp,
};
use crate::{
    base::{time, time::Millis},
    code::content::Content,
    forecast::report::Incomplete,
    git::{
        paths::folders_above,
        tree::{STATUS, read_status},
    },
};

#[derive(Debug, Clone)]
pub(super) struct Version {
    pub(super) content: Content,
    /// When it was changed, if that is not committed.
    pub(super) edited_at: Option<Millis>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Status {
    Added,
    Modified,
    Deleted,
}

pub(super) type Uncommitted = BTreeMap<String, Status>;

impl Lines {
    /// The worktree whose files count. Another's do not while it is in the middle of a merge or rebase.
    pub(super) fn files_of<'a>(&self, line: &'a Line) -> Option<&'a Checkout> {
        let is_agents = |checkout: &Checkout| self.is_for_agent && checkout.root == self.source.git.root;
        line.checkout.as_deref().filter(|checkout| !checkout.is_midway || is_agents(checkout))
    }

    pub(super) fn present(&self, line: &Line, path: &str) -> Found<Version> {
        if let Some(shared) = &line.far {
            return self.far_version(line, shared, path);
        }
        let committed = || Ok(Version { content: self.source.committed(&line.tip, path)?, edited_at: None });
        let Some(checkout) = self.files_of(line) else { return committed() };
        let listed = self.uncommitted.get(&checkout.root).map(|changes| changes.contains_key(path));
        if listed == Some(false) {
            return committed();
        }
        self.versions.remember((checkout.root.clone(), path.to_owned()), || {
            let committed = committed()?;
            let unreadable = |_| Incomplete::Unreadable(checkout.root.join(path).display().to_string());
            let found = inspect(&checkout.root, path).map_err(unreadable)?;
            let is_new = found.is_some() && !committed.content.exists();
            if is_new && listed.is_none() && self.is_ignored(checkout, path)? {
                return Ok(committed);
            }
            let mut content = match &found {
                Some(found) => read(&checkout.root.join(path), found).map_err(unreadable)?,
                None => Content::Absent,
            };
            if content.exists() && content != committed.content {
                content = self.rules(path)?.stored(content, &committed.content);
            }
            // A sparse checkout lacks files, and only git can tell whether a converted one has changed.
            let is_unchanged = match &content {
                _ if content == committed.content => true,
                Content::Absent
                    if self.source.entry(&line.tip, path)?.is_some_and(|it| it.is_submodule()) =>
                {
                    true
                }
                Content::Absent => listed.is_none() && self.is_overlooked(checkout, path)?,
                Content::Opaque(_) => !is_new && !self.uncommitted(line)?.contains_key(path),
                Content::Text(_) => false,
            };
            let edited_at = Some(edited_at(&checkout.root, path));
            Ok(if is_unchanged { committed } else { Version { content, edited_at } })
        })
    }

    /// All that differs from the worktree's commit, staged or not.
    pub(super) fn uncommitted(&self, line: &Line) -> Found<Rc<Uncommitted>> {
        if let Some(shared) = &line.far {
            return Ok(Rc::new(far::changed_files(shared)));
        }
        let Some(checkout) = self.files_of(line) else { return Ok(Rc::default()) };
        self.uncommitted.remember(checkout.root.clone(), || {
            // A filter may write, as Git LFS does.
            let settings = self.settings()?;
            let filters = settings.keys().filter_map(|key| key.strip_prefix("filter.")?.rsplit_once('.'));
            let off =
                |(name, _)| ["clean=", "process=", "required=false"].map(|it| format!("filter.{name}.{it}"));
            let overrides: Vec<String> = filters.flat_map(off).collect();
            let mut arguments: Vec<&str> = overrides.iter().flat_map(|setting| ["-c", setting]).collect();
            arguments.extend(STATUS.into_iter().chain(["-uall"]));
            let listed = self.source.run_in(&checkout.root, &arguments, "")?.text()?;
            let changes = read_status(listed.as_bytes()).into_iter().filter_map(|file| {
                let status = match (file.is_new, file.is_gone) {
                    (true, true) => return None,
                    (true, false) => Status::Added,
                    (false, true) => Status::Deleted,
                    (false, false) => Status::Modified,
                };
                Some((file.path, status))
            });
            Ok(Rc::new(changes.collect()))
        })
    }

    /// Only a yes is kept, so that a file is never shown on the strength of an old answer.
    pub(super) fn is_ignored(&self, checkout: &Checkout, path: &str) -> Found<bool> {
        if is_in_inner_repository(&checkout.root, path) {
            return Ok(true);
        }
        let mut files = files_above(&checkout.root, path, ".gitignore");
        files.extend([self.source.git.exclude_file(), checkout.git_dir.join("index")]);
        let key = stamp::digest(files).map(|stamp| ("ignored", path, stamp));
        if key.is_some() && self.source.cache.get(&key) == Some(true) {
            return Ok(true);
        }
        let arguments = ["check-ignore", "-z", "--stdin"];
        let is_ignored = self.source.run_in(&checkout.root, &arguments, &format!("./{path}\0"))?.code? == 0;
        if is_ignored && key.is_some() {
            self.source.cache.put(&key, &true);
        }
        Ok(is_ignored)
    }

    /// Whether git was told to pass over the file on the disk, as in a sparse checkout.
    pub(super) fn is_overlooked(&self, checkout: &Checkout, path: &str) -> Found<bool> {
        Ok(self.index_tag(checkout, path, "-v")?.is_some_and(|tag| tag == 'S' || tag.is_ascii_lowercase()))
    }

    pub(super) fn is_unresolved(&self, checkout: &Checkout, path: &str) -> Found<bool> {
        Ok(self.index_tag(checkout, path, "--unmerged")?.is_some())
    }

    fn index_tag(&self, checkout: &Checkout, path: &str, flag: &str) -> Found<Option<char>> {
        self.while_unchanged(&("index", flag, path), vec![checkout.git_dir.join("index")], || {
            let arguments = ["--literal-pathspecs", "ls-files", flag, "--", path];
            Ok(self.source.run_in(&checkout.root, &arguments, "")?.text()?.chars().next())
        })
    }
}

/// The file or link at a path, unless a link leads there.
fn inspect(root: &Path, path: &str) -> io::Result<Option<Metadata>> {
    let look = |path: &str| match fs::symlink_metadata(root.join(path)) {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    };
    for folder in folders_above(path) {
        if !look(folder)?.is_some_and(|folder| folder.is_dir()) {
            return Ok(None);
        }
    }
    Ok(look(path)?.filter(|found| found.is_file() || found.is_symlink()))
}

fn read(path: &Path, found: &Metadata) -> io::Result<Content> {
    if found.is_symlink() {
        return Ok(Content::opaque(fs::read_link(path)?.as_os_str().as_encoded_bytes()));
    }
    let mut options = OpenOptions::new();
    // In case it has become a pipe or a link since it was inspected.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK | libc::O_NOFOLLOW);
    read_content(&mut options.read(true).open(path)?)
}

/// A deletion shows in the time of the nearest folder that is left.
pub(super) fn edited_at(root: &Path, path: &str) -> Millis {
    let modified = |path: &Path| fs::symlink_metadata(root.join(path)).ok()?.modified().ok();
    Path::new(path).ancestors().find_map(modified).map_or(0, time::from_system)
}

/// Such a file is no part of a line of work.
pub(super) fn is_in_inner_repository(root: &Path, path: &str) -> bool {
    folders_above(path).any(|folder| root.join(folder).join(".git").exists())
}
