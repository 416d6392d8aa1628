//! The patterns of `.stigmergy.toml`, matched as git matches its own.

use gix_glob::{Pattern, pattern::Case, wildmatch::Mode};
use serde::Deserialize;

use crate::git::folders_above;

/// As for `git branch --list`, a `*` also matches slashes.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct BranchPattern(String);

impl BranchPattern {
    pub(crate) fn matches(&self, name: &str) -> bool {
        gix_glob::wildmatch((*self.0).into(), name.into(), Mode::empty())
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for BranchPattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        check_brackets(&text).map(|()| Self(text))
    }
}

/// A line of a `.gitignore`.
#[derive(Debug, Clone, Hash, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct PathPattern(Pattern);

impl PathPattern {
    /// Whether it takes a file in or out, if it matches the file or a folder around it.
    pub(super) fn verdict(&self, path: &str) -> Option<bool> {
        let matches = |(path, is_folder): (&str, bool)| {
            let name_start = path.rfind('/').map(|slash| slash + 1);
            let mode = Mode::NO_MATCH_SLASH_LITERAL;
            self.0.matches_repo_relative_path(path.into(), name_start, Some(is_folder), Case::Sensitive, mode)
        };
        let mut candidates = folders_above(path).map(|folder| (folder, true)).chain([(path, false)]);
        candidates.any(matches).then(|| !self.0.is_negative())
    }
}

impl TryFrom<String> for PathPattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        check_brackets(&text)?;
        Pattern::from_bytes(text.as_bytes()).map(Self).ok_or("a pattern must not be empty")
    }
}

/// To git, a pattern with an open bracket matches nothing, which its author would never notice.
fn check_brackets(pattern: &str) -> Result<(), &'static str> {
    let is_open = pattern.replace("\\[", "").rsplit_once('[').is_some_and(|(_, rest)| !rest.contains(']'));
    if is_open { Err("a `[` in a pattern has no `]`") } else { Ok(()) }
}
