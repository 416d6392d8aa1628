//! The patterns of `.stigmergy.toml`.

use glob::{MatchOptions, Pattern, PatternError};
use serde::Deserialize;

use crate::git::paths::folders_above;

/// As for `git branch --list`, a `*` also matches slashes.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct BranchPattern(Pattern);

impl BranchPattern {
    pub(crate) fn matches(&self, name: &str) -> bool {
        self.0.matches(name)
    }

    pub(crate) fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl TryFrom<String> for BranchPattern {
    type Error = PatternError;

    fn try_from(text: String) -> Result<Self, PatternError> {
        compile(&text).map(Self)
    }
}

/// A line of a `.gitignore`.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct PathPattern {
    pattern: Pattern,
    is_negated: bool,
    is_for_folders: bool,
}

impl PathPattern {
    /// Whether it takes a file in or out, if it matches the file or a folder around it.
    pub(super) fn verdict(&self, path: &str) -> Option<bool> {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let mut candidates = folders_above(path).chain((!self.is_for_folders).then_some(path));
        candidates.any(|it| self.pattern.matches_with(it, options)).then_some(!self.is_negated)
    }
}

impl TryFrom<String> for PathPattern {
    type Error = PatternError;

    fn try_from(text: String) -> Result<Self, PatternError> {
        let body = text.strip_prefix('!').unwrap_or(&text).trim_end_matches('/');
        let anchored =
            if body.contains('/') { body.trim_start_matches('/').into() } else { format!("**/{body}") };
        let (is_negated, is_for_folders) = (text.starts_with('!'), text.ends_with('/'));
        Ok(Self { pattern: compile(&anchored)?, is_negated, is_for_folders })
    }
}

/// Respells the forms that git accepts and the `glob` crate does not: `a**b`, `[^a]` and `\*`.
fn compile(text: &str) -> Result<Pattern, PatternError> {
    let respell = |part: &str| {
        let (mut spelled, mut characters) = (String::new(), part.chars());
        while let Some(character) = characters.next() {
            match character {
                '\\' => spelled += &Pattern::escape(&String::from_iter(characters.next())),
                '*' if part != "**" && spelled.ends_with('*') => {}
                '^' if spelled.ends_with('[') => spelled.push('!'),
                other => spelled.push(other),
            }
        }
        spelled
    };
    Pattern::new(&text.split('/').map(respell).collect::<Vec<_>>().join("/"))
}
