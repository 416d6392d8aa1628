//! `.stigmergy.toml`, which is committed. Anyone may have written it, so it can neither choose the
//! store nor run anything.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use serde::{
    Deserialize,
    de::{DeserializeOwned, IntoDeserializer},
};
use toml_edit::{Document, Item};

use super::patterns::{BranchPattern, PathPattern};
use crate::{
    base::{
        error::{Error, Result},
        text::excerpt,
        time::{DAY, Millis},
    },
    git::{Git, last_part},
};

pub(crate) const FILE_NAME: &str = ".stigmergy.toml";
const KEYS: &str =
    "default_branch, ignore_branches, quiet, fade_days, suggest_merge, read_plans, merge_notes";
const LARGEST_FILE: u64 = 1 << 20;

/// Conflicts in these are routine, and a tool or a moment's work settles them.
const LOCK_FILES: [&str; 7] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "go.sum",
    "go.work.sum",
    "package.resolved",
    "pylock.toml",
];
const LOCK_ENDINGS: [&str; 5] = [".lock", ".lockb", ".lockfile", ".lock.json", ".lock.hcl"];
const CHANGELOGS: [&str; 7] =
    ["changelog", "changes", "history", "news", "release-notes", "release_notes", "releasenotes"];
const PROSE_ENDINGS: [&str; 7] = ["", "md", "markdown", "rst", "txt", "adoc", "rdoc"];

#[derive(Debug, Clone)]
pub(crate) struct Config {
    pub(crate) default_branch: Option<String>,
    pub(crate) ignore_branches: Vec<BranchPattern>,
    pub(crate) quiet: Vec<PathPattern>,
    fade_days: Days,
    pub(crate) suggest_merge: bool,
    pub(crate) read_plans: bool,
    /// Whether agents are invited to write merge notes.
    pub(crate) merge_notes: bool,
    /// The first thing that is wrong with the file. It may have been meant to keep something back, so while there is
    /// a fault nothing goes to other machines.
    pub(crate) fault: Option<Error>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
struct Days(f64);

impl TryFrom<f64> for Days {
    type Error = &'static str;

    fn try_from(days: f64) -> Result<Self, Self::Error> {
        if days > 0.0 { Ok(Self(days)) } else { Err("fade_days must be more than 0") }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            default_branch: None,
            ignore_branches: Vec::new(),
            quiet: Vec::new(),
            fade_days: Days(14.0),
            suggest_merge: false,
            read_plans: true,
            merge_notes: true,
            fault: None,
        }
    }
}

impl Config {
    /// This worktree's file, or else the main worktree's, so that a new one holds before it is merged everywhere.
    pub(crate) fn path(git: &Git) -> PathBuf {
        let own = git.root.join(FILE_NAME);
        let is_own = !git.is_linked() || fs::symlink_metadata(&own).is_ok();
        if is_own { own } else { git.main_root().join(FILE_NAME) }
    }

    /// A branch that the main worktree's file ignores stays private, even if its own copy of the file is older.
    pub(crate) fn of(git: &Git) -> Self {
        let (path, main_path) = (Self::path(git), git.main_root().join(FILE_NAME));
        let mut config = Self::from_file(&path);
        if path != main_path {
            config.ignore_branches.extend(Self::from_file(&main_path).ignore_branches);
        }
        config
    }

    /// The settings that can be read, and the defaults for the rest. A fault never makes it share more: a key that
    /// cannot be read may have been the one that keeps plans private.
    fn from_file(path: &Path) -> Self {
        let mut config = Self::default();
        let document = match read(path) {
            Ok(document) => document,
            Err(fault) => return Self { read_plans: false, fault: Some(fault), ..config },
        };
        for (key, item) in document.iter() {
            let Err(reason) = config.set(key, item) else { continue };
            let place = document.key(key).and_then(|key| key.span()).map_or(0, |span| span.start);
            config.fault.get_or_insert_with(|| invalid(path, document.raw(), place, &reason));
            config.read_plans &=
                document.get("read_plans").is_some_and(|plans| plans.as_bool() == Some(true));
        }
        config
    }

    /// The same for a command, which stops at a fault so that a person sees it.
    pub(crate) fn checked(git: &Git) -> Result<Self> {
        let mut config = Self::of(git);
        config.fault.take().map_or(Ok(config), Err)
    }

    fn set(&mut self, key: &str, item: &Item) -> Result<(), String> {
        fn value<T: DeserializeOwned>(item: &Item) -> Result<T, String> {
            let value = item.clone().into_value().map_err(|_| "a value is missing".to_owned())?;
            T::deserialize(value.into_deserializer()).map_err(|cause| cause.message().to_owned())
        }
        match key {
            "default_branch" => self.default_branch = Some(value(item)?),
            "ignore_branches" => self.ignore_branches = value(item)?,
            "quiet" => self.quiet = value(item)?,
            "fade_days" => self.fade_days = value(item)?,
            "suggest_merge" => self.suggest_merge = value(item)?,
            "read_plans" => self.read_plans = value(item)?,
            "merge_notes" => self.merge_notes = value(item)?,
            _ => return Err(format!("unknown key `{key}`, expected one of {KEYS}")),
        }
        Ok(())
    }

    /// How long a branch counts after its last commit or edit.
    pub(crate) fn fade(&self) -> Millis {
        (self.fade_days.0 * DAY as f64) as Millis
    }

    pub(crate) fn ignores_branch(&self, name: &str) -> bool {
        self.ignore_branches.iter().any(|pattern| pattern.matches(name))
    }

    /// The last pattern that matches decides, so `!Cargo.lock` makes a quiet file count again.
    pub(crate) fn is_quiet(&self, path: &str) -> bool {
        let listed = self.quiet.iter().rev().find_map(|pattern| pattern.verdict(path));
        listed.unwrap_or_else(|| is_lock_file_or_changelog(path))
    }
}

/// A missing file is an empty one.
fn read(path: &Path) -> Result<Document<String>> {
    let bad = |what: String| Error::invalid(format!("{} {what}", path.display()));
    let bytes = match fs::symlink_metadata(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
        // A link could lead outside the repository, and an error quotes what it finds.
        Ok(found) if !found.is_file() || found.len() > LARGEST_FILE => {
            return Err(bad("is not a plain file of at most 1 MiB".into()).with_hint("replace it"));
        }
        _ => fs::read(path).map_err(|cause| Error::file("read", path, cause))?,
    };
    let text = std::str::from_utf8(&bytes).map_err(|cause| {
        bad(format!("is not UTF-8 at line {}", line_of(&bytes, cause.valid_up_to())))
            .with_hint("save it as UTF-8")
    })?;
    Document::parse(text.to_owned())
        .map_err(|cause| invalid(path, text, cause.span().map_or(0, |span| span.start), cause.message()))
}

fn invalid(path: &Path, text: &str, place: usize, reason: &str) -> Error {
    let line = line_of(text.as_bytes(), place);
    Error::invalid(format!("{} is not valid at line {line} ({})", path.display(), excerpt(reason, 200)))
        .with_hint("mend that line or delete it")
}

fn line_of(text: &[u8], place: usize) -> usize {
    text.iter().take(place).filter(|byte| **byte == b'\n').count() + 1
}

fn is_lock_file_or_changelog(path: &str) -> bool {
    let name = last_part(path).to_ascii_lowercase();
    let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_changelog = CHANGELOGS.contains(&stem) || stem.starts_with("changelog");
    LOCK_FILES.contains(&name.as_str())
        || LOCK_ENDINGS.iter().any(|lock| name.ends_with(lock))
        || (is_changelog && PROSE_ENDINGS.contains(&ending))
}
