//! The few values that we need from git's configuration.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use gix_config::{File, Source};
use serde::{Deserialize, Serialize};

use super::{Git, GitResult, Repository, ask, checkout::canonical, stamp};
use crate::base::time::{self, MINUTE};

/// Settings outside the repository are not watched, so they are asked for again this often.
const KEPT_FOR: time::Millis = 10 * MINUTE;
const WANTED: &str = concat!(
    r"^(core\.(autocrlf|filemode|attributesfile)|diff\.renames|push\.default|merge\.(default|renames|directoryrenames)",
    r"|merge\..*\.driver|filter\..*\.(clean|process))$",
);

/// A repository's layout is read from its own files, as git reads it: without includes.
impl Git {
    pub(crate) fn is_bare(&self) -> bool {
        self.layout().find_map(|file| file.boolean("core.bare").ok()?).unwrap_or(false)
    }

    pub(super) fn configured_worktree(&self) -> Option<PathBuf> {
        let worktree = self.layout().find_map(|file| file.string("core.worktree"))?;
        canonical(&self.common_dir.join(worktree.to_string())).ok()
    }

    pub(super) fn hash_kind(&self) -> gix_hash::Kind {
        let name = self.layout().find_map(|file| file.string("extensions.objectFormat"));
        name.and_then(|name| name.to_string().parse().ok()).unwrap_or(gix_hash::Kind::Sha1)
    }

    /// Where git fetches `origin` from, after includes and `insteadOf`.
    pub(crate) fn origin(&self) -> Option<String> {
        match ask(&self.root, ["ls-remote", "--get-url", "origin"]) {
            Some(url) => Some(String::from_utf8_lossy(&url).trim().to_owned()).filter(|url| url != "origin"),
            None => {
                self.layout().find_map(|file| Some(file.strings("remote.origin.url")?.first()?.to_string()))
            }
        }
    }

    /// Whether `.gitmodules` lists a submodule at this folder.
    pub(crate) fn has_submodule_at(&self, folder: &Path) -> bool {
        let Some(file) = read(self.root.join(".gitmodules")) else { return false };
        let mut paths =
            file.sections_by_name("submodule").into_iter().flatten().filter_map(|it| it.value("path"));
        paths.any(|path| self.root.join(path.to_string()) == folder)
    }

    /// `git sparse-checkout` moves some values to `config.worktree`.
    fn layout(&self) -> impl Iterator<Item = File> {
        ["config.worktree", "config"].into_iter().filter_map(|name| read(self.common_dir.join(name)))
    }
}

fn read(path: PathBuf) -> Option<File> {
    File::from_path_no_includes(Some(path).filter(|path| path.is_file())?, Source::Local).ok()
}

/// The settings that bear on storing and merging files, from all of git's sources. A command is kept only as
/// being set, since it may hold a secret.
#[derive(Hash, Serialize, Deserialize)]
pub(crate) struct GitSettings(BTreeMap<String, String>);

impl GitSettings {
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// There is no answer if the setting is missing, or is a word such as `input` or `conflict`.
    pub(crate) fn is_on(&self, name: &str) -> Option<bool> {
        gix_config::Boolean::try_from(self.get(name)?).ok().map(|it| it.0)
    }

    /// The names of the filters that turn a file on the disk into what git stores.
    pub(super) fn filters(&self) -> impl Iterator<Item = &str> {
        self.0.keys().filter_map(|name| Some(name.strip_prefix("filter.")?.rsplit_once('.')?.0))
    }
}

impl Repository {
    pub(crate) fn settings(&self) -> GitResult<&GitSettings> {
        if let Some(settings) = self.settings.get() {
            return Ok(settings);
        }
        let ask_git = || {
            let listed = self.run(&["config", "-z", "--get-regexp", WANTED])?.text();
            let pairs = listed.split_terminator('\0').map(|it| it.split_once('\n').unwrap_or((it, "true")));
            let is_command = |name: &str| name.matches('.').count() > 1;
            let kept =
                pairs.map(|(name, value)| (name.into(), if is_command(name) { "" } else { value }.into()));
            Ok(GitSettings(kept.collect()))
        };
        let settings = match stamp::settled([self.git.common_dir.join("config")]) {
            Some(stamp) => self.cache.remember(&("settings", stamp, time::now() / KEPT_FOR), ask_git)?,
            None => ask_git()?,
        };
        Ok(self.settings.get_or_init(|| settings))
    }
}
