//! The few values that we need from git's configuration.
//!
//! Those of a repository's layout are read from its own files, as git reads them: without includes.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::checkout::{Git, canonical};
use crate::git;

impl Git {
    pub(crate) fn is_bare(&self) -> bool {
        self.core("bare")
            .is_some_and(|bare| ["true", "yes", "on", "1"].contains(&&*bare.to_ascii_lowercase()))
    }

    pub(crate) fn configured_worktree(&self) -> Option<PathBuf> {
        canonical(&self.common_dir.join(self.core("worktree")?)).ok()
    }

    /// Where git fetches `origin` from, after includes and `insteadOf`.
    pub(crate) fn origin(&self) -> Option<String> {
        match git::ask(&self.root, ["ls-remote", "--get-url", "origin"]) {
            Some(url) => Some(String::from_utf8_lossy(&url).trim().to_owned()).filter(|url| url != "origin"),
            None => values(&self.common_dir.join("config"), "remote \"origin\"", "url").into_iter().next(),
        }
    }

    /// Whether `.gitmodules` lists a submodule at this folder.
    pub(crate) fn has_submodule_at(&self, folder: &Path) -> bool {
        values(&self.root.join(".gitmodules"), "submodule", "path")
            .iter()
            .any(|path| self.root.join(path) == folder)
    }

    /// `git sparse-checkout` moves these values to `config.worktree`.
    fn core(&self, name: &str) -> Option<String> {
        ["config.worktree", "config"]
            .iter()
            .find_map(|file| values(&self.common_dir.join(file), "core", name).pop())
    }
}

/// A section without a subsection stands for all of that name.
fn values(file: &Path, section: &str, name: &str) -> Vec<String> {
    let text =
        Some(file).filter(|file| file.is_file()).and_then(|file| fs::read(file).ok()).unwrap_or_default();
    let (mut is_inside, mut found) = (false, Vec::new());
    for mut line in String::from_utf8_lossy(&text).trim_start_matches('\u{feff}').lines().map(str::trim) {
        if let Some((header, rest)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let kind = header.split(' ').next().unwrap_or_default();
            is_inside = [header.trim(), kind].iter().any(|it| it.eq_ignore_ascii_case(section));
            line = rest;
        }
        let line = unquoted(line);
        let (key, value) = line.split_once('=').unwrap_or((&line, "true"));
        if is_inside && key.trim().eq_ignore_ascii_case(name) {
            found.push(value.trim().to_owned());
        }
    }
    found
}

/// The line without its quotes, escapes and comment.
fn unquoted(line: &str) -> String {
    let (mut characters, mut text, mut is_quoted) = (line.chars(), String::new(), false);
    while let Some(character) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => break,
            '\\' => text.extend(characters.next()),
            _ => text.push(character),
        }
    }
    text
}
