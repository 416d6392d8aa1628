//! Refuses a default store that came with a clone, since its notes would reach every agent.
//!
//! Asking git costs a process, so the answer is remembered with a stamp of the files it depends on.

use std::{fs, path::Path};

use super::location::{DEFAULT_FILE, FILE_SUFFIXES, companion};
use crate::{
    base::error::{Error, Result},
    git,
    git::checkout::Git,
};

/// When git is asked again, in place of using the remembered answer.
#[derive(PartialEq)]
pub(super) enum Recheck {
    WhenFileChanges,
    WhenIndexChanges,
    /// The answer is not remembered either, which suits callers that must not write.
    Always,
}

pub(super) fn check(git: &Git, path: &Path, recheck: Recheck) -> Result<()> {
    if !path.ends_with(DEFAULT_FILE) || path.starts_with(&git.common_dir) {
        return Ok(());
    }
    let root = git.main_root();
    if path != root.join(DEFAULT_FILE) {
        return Ok(());
    }
    if let Some(link) =
        FILE_SUFFIXES.iter().map(|suffix| companion(path, suffix)).find(|file| file.is_symlink())
    {
        return Err(Error::refused(format!("{} is a symbolic link, so it is not used", link.display()))
            .with_hint("remove it, or name the real file with --db"));
    }
    if is_tracked(git, &root, path, recheck)? {
        return Err(Error::refused(format!(
            "{} is tracked by git, so its notes came with the repository and are not used",
            path.display()
        ))
        .with_hint(format!(
            "run `git rm --cached {DEFAULT_FILE}*` if you trust them, or name another store with --db"
        )));
    }
    Ok(())
}

fn is_tracked(git: &Git, root: &Path, path: &Path, recheck: Recheck) -> Result<bool> {
    let index = git.common_dir.join("index");
    let look_up = || {
        let answer = if index.exists() {
            is_tracked_by_git(root).or_else(|| is_in_index(&index))
        } else {
            Some(false)
        };
        answer.ok_or_else(|| {
            Error::refused(format!(
                "git cannot say whether {} came with the repository, so it is not used",
                path.display()
            ))
            .with_hint("make `git status` work here, or name the store with --db")
        })
    };
    if recheck == Recheck::Always {
        return look_up();
    }
    let cache = git.own_dir().join("vetted");
    let file_stamp = format!("{:?}", fs::metadata(path).and_then(|file| file.created()).ok());
    let index_stamp =
        format!("{:?}", fs::metadata(&index).ok().map(|index| (index.len(), index.modified().ok())));
    if let [verdict, file, index] =
        fs::read_to_string(&cache).unwrap_or_default().lines().collect::<Vec<_>>()[..]
    {
        let same_file = recheck == Recheck::WhenFileChanges && file == file_stamp && file != "None";
        if index == index_stamp || (same_file && verdict == "untracked") {
            return Ok(verdict == "tracked");
        }
    }
    let tracked = look_up()?;
    let verdict = if tracked { "tracked" } else { "untracked" };
    // If this cannot be written, git is asked again next time.
    let _ = fs::create_dir_all(git.own_dir())
        .and_then(|()| fs::write(cache, format!("{verdict}\n{file_stamp}\n{index_stamp}\n")));
    Ok(tracked)
}

/// Reads the index where git cannot run. Version 4 shortens names, and a split index keeps most of them elsewhere.
fn is_in_index(index: &Path) -> Option<bool> {
    let bytes = fs::read(index).ok()?.to_ascii_lowercase();
    let has = |text: &[u8]| memchr::memmem::find(&bytes, text).is_some();
    let is_whole = matches!(bytes.get(7), Some(2 | 3)) && !has(b"link\0\0");
    Some(has(DEFAULT_FILE.as_bytes())).filter(|is_listed| *is_listed || is_whole)
}

fn is_tracked_by_git(root: &Path) -> Option<bool> {
    let names = FILE_SUFFIXES.map(|suffix| format!(":(icase){DEFAULT_FILE}{suffix}"));
    let listing = git::ask(root, ["ls-files", "--"].into_iter().chain(names.iter().map(String::as_str)))?;
    Some(!listing.is_empty())
}
