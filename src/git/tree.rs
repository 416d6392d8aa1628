//! Asks git and the disk how one worktree differs from its commit. It writes nothing and takes no lock.

use std::{
    fs,
    fs::Metadata,
    io::{Cursor, Read, Seek, SeekFrom},
    path::Path,
    time::{Instant, SystemTime, UNIX_EPOCH},
};

use xxhash_rust::xxh3::xxh3_64;

use super::checkout::Git;
use crate::{
    advice::{
        authorship::{Stamp, Version},
        files,
    },
    forecast::lines::process::{Found, Process, is_past},
};

pub(crate) const STATUS: [&str; 5] = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules"];

/// Since 1970, by the disk's clock.
pub(crate) type Nanos = u64;

pub(crate) struct Tree<'a> {
    pub(crate) root: &'a Path,
    /// `None` for a project outside git.
    pub(crate) git: Option<&'a Git>,
    pub(crate) deadline: Instant,
}

/// A line of `git status`.
pub(crate) struct Uncommitted {
    pub(crate) path: String,
    pub(crate) is_staged: bool,
    pub(crate) is_unstaged: bool,
    pub(crate) is_untracked: bool,
    pub(crate) is_unmerged: bool,
    pub(crate) is_new: bool,
    pub(crate) is_gone: bool,
}

pub(crate) struct StashEntry {
    pub(crate) commit: String,
    pub(crate) branch: String,
    pub(crate) subject: String,
}

impl Tree<'_> {
    fn ask_in(&self, directory: &Path, arguments: &[&str], input: &str) -> Found<Vec<u8>> {
        let output = Process::start(directory, arguments, Some(self.deadline))?.finish(input.as_bytes());
        output.code.map(|_| output.bytes)
    }

    fn ask(&self, arguments: &[&str], input: &str) -> Found<String> {
        Ok(String::from_utf8_lossy(&self.ask_in(self.root, arguments, input)?).into_owned())
    }

    /// Pathspecs start at `directory`, and the paths that come back at the root. Unless `opens_folders`,
    /// the files of a folder that git does not know are left out.
    pub(crate) fn status(
        &self,
        directory: &Path,
        pathspecs: &[String],
        opens_folders: bool,
    ) -> Found<Vec<Uncommitted>> {
        let untracked = if opens_folders { "-uall" } else { "-unormal" };
        let mut arguments = [&STATUS[..], &[untracked, "--"]].concat();
        arguments.extend(pathspecs.iter().map(String::as_str));
        let listed = self.ask_in(directory, &arguments, "")?;
        Ok(read_status(&listed))
    }

    /// The paths that a status of the whole worktree lists. git would look for changed files and then for new
    /// ones, so two processes that share that work finish sooner.
    pub(crate) fn uncommitted(&self) -> Found<Vec<String>> {
        let start = |arguments: &[&str]| Process::start(self.root, arguments, Some(self.deadline));
        let changed = start(&[&STATUS[..], &["-uno"]].concat())?;
        let new = start(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let [changed, new] = [changed, new].map(|process| process.finish(&[]));
        changed.code.and(new.code)?;
        let new = String::from_utf8_lossy(&new.bytes);
        let new = new.split_terminator('\0').filter(|path| !path.ends_with('/')).map(str::to_owned);
        Ok(read_status(&changed.bytes).into_iter().map(|file| file.path).chain(new).collect())
    }

    /// Whether it is these pathspecs that git fails on.
    pub(crate) fn rejects(&self, directory: &Path, pathspecs: &[String]) -> bool {
        !pathspecs.is_empty() && self.status(directory, &[], false).is_ok()
    }

    /// The commit that is checked out, or empty.
    pub(crate) fn head(&self) -> String {
        self.git
            .and_then(|git| git.head_commit().or_else(|| self.commit_named("HEAD").ok()?))
            .unwrap_or_default()
    }

    pub(crate) fn commit_named(&self, name: &str) -> Found<Option<String>> {
        Ok(self.ids(&[format!("{name}^{{commit}}")])?.pop().flatten())
    }

    /// The object that each name, such as `HEAD:a.rs`, stands for.
    pub(crate) fn ids(&self, names: &[String]) -> Found<Vec<Option<String>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let listed = self.ask(&["cat-file", "--batch-check=%(objectname)"], &as_lines(names))?;
        Ok(listed.lines().map(|line| (!line.contains(' ')).then(|| line.to_owned())).collect())
    }

    /// The fingerprint of each such name's content.
    pub(crate) fn fingerprints(&self, names: &[String]) -> Found<Vec<Option<i64>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let bytes = self.ask_in(self.root, &["cat-file", "--batch=%(objectsize)"], &as_lines(names))?;
        let mut rest = &bytes[..];
        let next = |_| {
            let header = rest.split_off(..memchr::memchr(b'\n', rest)? + 1)?;
            let size: usize = str::from_utf8(header).ok()?.trim_end().parse().ok()?;
            let content = &rest.split_off(..size + 1)?[..size];
            Some(files::hash(Cursor::new(content), size as u64).ok()?.0)
        };
        Ok(names.iter().map(next).collect())
    }

    /// The files that differ between two commits. Before the first commit, `old` is empty or all zeros.
    pub(crate) fn changed_between(&self, old: &str, new: &str) -> Found<Vec<String>> {
        let listed = if old.trim_matches('0').is_empty() {
            self.ask(&["ls-tree", "-rz", "--name-only", new], "")?
        } else {
            self.ask(
                &["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules", old, new],
                "",
            )?
        };
        Ok(listed.split_terminator('\0').map(str::to_owned).collect())
    }

    pub(crate) fn ignored(&self, paths: &[String]) -> Found<Vec<String>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let input: String = paths.iter().map(|path| format!("./{path}\0")).collect();
        let listed = self.ask(&["check-ignore", "-z", "--stdin"], &input)?;
        Ok(listed.split('\0').filter_map(|path| path.strip_prefix("./")).map(str::to_owned).collect())
    }

    /// The newest is first.
    pub(crate) fn stash(&self) -> Found<Vec<StashEntry>> {
        let read = |line: &str| {
            let (commit, subject) = line.split_once(' ')?;
            let named = subject.strip_prefix("WIP on ").or_else(|| subject.strip_prefix("On "));
            let (branch, subject) = named.and_then(|it| it.split_once(": ")).unwrap_or(("", subject));
            Some(StashEntry {
                commit: commit.to_owned(),
                branch: branch.to_owned(),
                subject: subject.to_owned(),
            })
        };
        Ok(self.ask(&["stash", "list", "--format=%H %gs"], "")?.lines().filter_map(read).collect())
    }

    /// The lengths of the logs of `HEAD` and of the stash.
    pub(crate) fn log_lengths(&self) -> [u64; 2] {
        let logs =
            self.git.map(|git| [git.git_dir.join("logs/HEAD"), git.common_dir.join("logs/refs/stash")]);
        logs.unwrap_or_default().map(|log| fs::metadata(log).map_or(0, |found| found.len()))
    }

    /// How `HEAD` has moved since its log had that length: from where, to where, and whether by a plain commit.
    pub(crate) fn moves_since(&self, length: u64) -> Vec<(String, String, bool)> {
        let mut bytes = Vec::new();
        if let Some(mut log) = self.git.and_then(|git| fs::File::open(git.git_dir.join("logs/HEAD")).ok()) {
            let _ = log.seek(SeekFrom::Start(length)).and_then(|_| log.read_to_end(&mut bytes));
        }
        let read = |line: &str| {
            let (mut ids, message) = (line.split(' '), line.split_once('\t').unwrap_or_default().1);
            let is_commit =
                ["commit:", "commit (amend)", "commit (initial)"].iter().any(|it| message.starts_with(it));
            Some((ids.next()?.to_owned(), ids.next()?.to_owned(), is_commit))
        };
        String::from_utf8_lossy(&bytes).lines().filter_map(read).collect()
    }

    /// Whether a merge, a rebase or the like has stopped for its conflicts.
    pub(crate) fn is_midway(&self) -> bool {
        let signs = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];
        self.git.is_some_and(|git| signs.iter().any(|sign| git.git_dir.join(sign).exists()))
    }

    pub(crate) fn stamp(&self, path: &str) -> Stamp {
        let found = fs::symlink_metadata(self.root.join(path)).ok().filter(|found| !found.is_dir())?;
        Some(xxh3_64(
            [modified_at(&found), changed_at(&found), found.len()].map(u64::to_le_bytes).as_flattened(),
        ))
    }

    /// When time has run out, the stamp alone has to do.
    pub(crate) fn version(&self, path: &str, reads: bool) -> Version {
        let stamp = self.stamp(path);
        let reads = reads && stamp.is_some() && !is_past(Some(self.deadline));
        let content = reads.then(|| files::fingerprint(self.root, &self.root.join(path)).ok()?).flatten();
        Version(stamp, content.map(|content| content.0))
    }

    /// When a file came to be as it is, if that was after `since`. A deletion shows on the nearest folder
    /// that is left, and a folder's move on that folder alone.
    pub(crate) fn changed_after(&self, path: &str, since: Nanos, may_have_moved: bool) -> Option<Nanos> {
        let mut found =
            Path::new(path).ancestors().filter_map(|it| fs::symlink_metadata(self.root.join(it)).ok());
        let own = Some(changed_at(&found.next()?)).filter(|at| *at > since);
        let is_moved = |folder: &Metadata| changed_at(folder) > since.max(modified_at(folder));
        own.or_else(|| may_have_moved.then(|| found.find(is_moved))?.as_ref().map(changed_at))
    }
}

/// A repository inside this one is listed as a folder, and left out.
pub(crate) fn read_status(listed: &[u8]) -> Vec<Uncommitted> {
    let read = |record: &str| {
        let (letters, path) = record.split_at_checked(3).filter(|(_, path)| !path.ends_with('/'))?;
        let [is_staged, is_unstaged] = [0, 1].map(|side| !b" ?".contains(&letters.as_bytes()[side]));
        Some(Uncommitted {
            path: path.to_owned(),
            is_staged,
            is_unstaged,
            is_untracked: letters == "?? ",
            is_unmerged: letters.contains('U') || matches!(letters, "AA " | "DD "),
            is_new: letters.contains(['?', 'A']),
            is_gone: letters.contains('D') && letters != "DA ",
        })
    };
    String::from_utf8_lossy(listed).split('\0').filter_map(read).collect()
}

/// A name with a line end in it becomes one that stands for nothing, so that the answers stay in step.
fn as_lines(names: &[String]) -> String {
    names.iter().map(|name| name.replace(['\n', '\r', '\0'], "?") + "\n").collect()
}

pub(crate) fn nanos(time: SystemTime) -> Nanos {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as Nanos
}

pub(crate) fn modified_at(found: &Metadata) -> Nanos {
    found.modified().map_or(0, nanos)
}

/// Unlike the time of modification, `mv` and `cp -p` cannot keep it.
#[cfg(unix)]
fn changed_at(found: &Metadata) -> Nanos {
    use std::os::unix::fs::MetadataExt;
    (found.ctime() as Nanos).saturating_mul(1_000_000_000).saturating_add(found.ctime_nsec() as Nanos)
}

#[cfg(not(unix))]
fn changed_at(found: &Metadata) -> Nanos {
    modified_at(found).max(found.created().map_or(0, nanos))
}
