//! `.stigmergy.toml`, which is committed. Anyone may have written it, so it can neither choose the
//! store nor run anything.

use std::{fs, io::ErrorKind, ops::Range, path::PathBuf};

use serde::Deserialize;

use super::patterns::{BranchPattern, PathPattern};
use crate::{
    base::{
        error::{Error, Result},
        text::excerpt,
        time::{DAY, Millis},
    },
    git::{checkout::Git, paths::last_part},
};

pub(crate) const FILE_NAME: &str = ".stigmergy.toml";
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

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub(crate) default_branch: Option<String>,
    pub(crate) ignore_branches: Vec<BranchPattern>,
    quiet: Vec<PathPattern>,
    fade_days: Days,
    pub(crate) suggest_merge: bool,
    pub(crate) read_plans: bool,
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
        }
    }
}

impl Config {
    /// This worktree's file, or else the main worktree's, so that a new one holds before it is merged everywhere.
    pub(crate) fn path(git: &Git) -> PathBuf {
        let own = git.root.join(FILE_NAME);
        let is_own = git.git_dir == git.common_dir || fs::symlink_metadata(&own).is_ok();
        if is_own { own } else { git.main_root().join(FILE_NAME) }
    }

    /// The defaults, where there is no file.
    pub(crate) fn of(git: &Git) -> Result<Self> {
        let path = Self::path(git);
        let bad = |what: String| Error::invalid(format!("{} {what}", path.display()));
        match fs::symlink_metadata(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            // A link could lead outside the repository, and an error quotes what it finds.
            Ok(found) if !found.is_file() || found.len() > LARGEST_FILE => {
                return Err(bad("is not a plain file of at most 1 MiB".into()).with_hint("replace it"));
            }
            _ => {}
        }
        let bytes = fs::read(&path).map_err(|cause| Error::file("read", &path, cause))?;
        let line_of = |at: usize| bytes[..at].iter().filter(|byte| **byte == b'\n').count() + 1;
        let text = std::str::from_utf8(&bytes).map_err(|cause| {
            bad(format!("is not UTF-8 at line {}", line_of(cause.valid_up_to())))
                .with_hint("save it as UTF-8")
        })?;
        toml_edit::de::from_str(text).map_err(|cause| {
            let line = cause.span().map_or(1, |Range { start, .. }| line_of(start));
            bad(format!("is not valid at line {line} ({})", excerpt(cause.message(), 200)))
                .with_hint("mend that line or delete it")
                .with_source(cause)
        })
    }

    /// How long a line of work counts after its last commit or edit.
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

fn is_lock_file_or_changelog(path: &str) -> bool {
    let name = last_part(path).to_ascii_lowercase();
    let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_changelog = CHANGELOGS.contains(&stem) || stem.starts_with("changelog");
    LOCK_FILES.contains(&name.as_str())
        || LOCK_ENDINGS.iter().any(|lock| name.ends_with(lock))
        || (is_changelog && PROSE_ENDINGS.contains(&ending))
}
