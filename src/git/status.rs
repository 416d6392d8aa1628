//! The one way to ask git how a worktree differs from its commit. It takes no lock and runs no filter.

use std::{fs, path::Path};

use super::{Entry, Git, GitResult, ObjectId, RepoPath, Repository, stamp};

/// A command line has room for this many paths on every system.
const PATHS_AT_ONCE: usize = 100;

/// A file that differs from the commit, in the index or on the disk.
#[derive(Debug, Default)]
pub(crate) struct StatusEntry {
    pub(crate) path: RepoPath,
    pub(crate) is_staged: bool,
    pub(crate) is_unstaged: bool,
    pub(crate) is_untracked: bool,
    pub(crate) is_unmerged: bool,
    /// The version that a plain commit would take.
    pub(crate) in_index: Option<Entry>,
}

/// Which of the files that git does not know are listed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Untracked {
    All,
    /// The files of a folder that git does not know are left out.
    InKnownFolders,
}

pub(super) struct Listing {
    pub(super) entries: Vec<StatusEntry>,
    /// The files and folders that git ignores, and the other repositories inside this one.
    pub(super) passed_over: Vec<RepoPath>,
}

impl Repository {
    /// Pathspecs start at `directory`, and the paths that come back at the worktree's root.
    pub(crate) fn status(
        &self,
        worktree: &Git,
        directory: &Path,
        pathspecs: &[String],
        untracked: Untracked,
    ) -> GitResult<Vec<StatusEntry>> {
        Ok(self.list_status(worktree, directory, pathspecs, untracked)?.entries)
    }

    pub(super) fn list_status(
        &self,
        worktree: &Git,
        directory: &Path,
        pathspecs: &[String],
        untracked: Untracked,
    ) -> GitResult<Listing> {
        // A filter is someone's program, and may write, as Git LFS does.
        let turned_off =
            |name| ["clean=", "process=", "required=false"].map(|it| format!("filter.{name}.{it}"));
        let overrides = Vec::from_iter(self.settings()?.filters().flat_map(turned_off));
        let mut arguments = Vec::from_iter(overrides.iter().flat_map(|setting| ["-c", setting]));
        arguments.extend(["status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules"]);
        arguments.extend([
            "--ignored=matching",
            if untracked == Untracked::All { "-uall" } else { "-unormal" },
            "--",
        ]);
        arguments.extend(pathspecs.iter().map(String::as_str));

        let mut listing = Listing { entries: Vec::new(), passed_over: Vec::new() };
        for record in self.run_in(directory, &arguments)?.text().split_terminator('\0') {
            match record.split_once(' ') {
                Some((sort, path)) if sort == "!" || (sort == "?" && path.ends_with('/')) => {
                    listing.passed_over.push(RepoPath(path.trim_end_matches('/').to_owned()));
                }
                Some((sort, rest)) => listing.entries.extend(read_entry(sort, rest)),
                None => {}
            }
        }
        if !overrides.is_empty() {
            self.excuse_filtered_files(worktree, &mut listing.entries)?;
        }
        Ok(listing)
    }

    /// The files among some that git's rules ignore, whether or not they exist.
    pub(crate) fn ignored(&self, worktree: &Git, paths: &[RepoPath]) -> GitResult<Vec<RepoPath>> {
        let mut ignored = Vec::new();
        for batch in paths.chunks(PATHS_AT_ONCE) {
            let given = Vec::from_iter(batch.iter().map(|path| format!("./{path}")));
            let flags = ["check-ignore", "--verbose", "--non-matching", "--"];
            let arguments = Vec::from_iter(flags.into_iter().chain(given.iter().map(String::as_str)));
            // Each path gets a line, which starts with `SOURCE:LINE:PATTERN` if a rule matches it.
            let is_ignored = |line: &&str| {
                !line.starts_with("::") && !line.split('\t').next().unwrap_or(line).contains(":!")
            };
            let listed = self.run_in(&worktree.root, &arguments)?.text();
            ignored.extend(
                batch.iter().zip(listed.lines()).filter(|it| is_ignored(&it.1)).map(|it| it.0.clone()),
            );
        }
        Ok(ignored)
    }

    /// The files in a folder at any depth, other than those that git ignores.
    pub(crate) fn files_below(&self, worktree: &Git, folder: &RepoPath) -> GitResult<Vec<RepoPath>> {
        let arguments = ["--literal-pathspecs", "ls-files", "-z", "-co", "--exclude-standard", "--", folder];
        let listed = self.run_in(&worktree.root, &arguments)?.text();
        Ok(listed.split('\0').filter_map(RepoPath::new).filter(|path| path.is_below(folder)).collect())
    }

    /// git reads a file again if it is as new as the index, and without its filter takes it for changed.
    /// Such a file is unchanged if it still has the time and size that the index has for it.
    fn excuse_filtered_files(&self, worktree: &Git, entries: &mut Vec<StatusEntry>) -> GitResult<()> {
        let mut doubtful = Vec::new();
        for entry in entries.iter_mut().filter(|entry| entry.is_unstaged) {
            if self.attributes(&entry.path)?.is_filtered {
                doubtful.push(entry);
            }
        }
        for batch in doubtful.chunks_mut(PATHS_AT_ONCE) {
            let flags = ["--literal-pathspecs", "ls-files", "-z", "--debug", "--"];
            let arguments = Vec::from_iter(flags.into_iter().chain(batch.iter().map(|entry| &*entry.path)));
            let listed = format!("\n{}", self.run_in(&worktree.root, &arguments)?.text());
            for entry in batch {
                let Ok(found) = fs::symlink_metadata(worktree.root.join(&entry.path)) else { continue };
                let modified = stamp::modified_at(&found);
                let time = format!("mtime: {}:{}\n", modified / 1_000_000_000, modified % 1_000_000_000);
                let size = format!("size: {}\t", found.len() as u32);
                let record =
                    listed.split_once(&format!("\n{}\0", entry.path)).and_then(|it| it.1.split('\0').next());
                entry.is_unstaged =
                    !record.is_some_and(|record| record.contains(&time) && record.contains(&size));
            }
        }
        entries.retain(|entry| entry.is_staged || entry.is_unstaged || entry.is_untracked);
        Ok(())
    }
}

/// Reads one record of `--porcelain=v2`, after the letter that says what sort it is.
fn read_entry(sort: &str, rest: &str) -> Option<StatusEntry> {
    let fields_before_path = match sort {
        "?" => {
            return Some(StatusEntry {
                path: RepoPath::new(rest)?,
                is_untracked: true,
                ..StatusEntry::default()
            });
        }
        "1" => 7,
        "u" => 9,
        _ => return None,
    };
    let fields = Vec::from_iter(rest.splitn(fields_before_path + 1, ' '));
    let path = RepoPath::new(fields.get(fields_before_path)?)?;
    let in_index =
        || Some(Entry { mode: u16::from_str_radix(fields[3], 8).ok()?, id: ObjectId::parse(fields[6])? });
    Some(StatusEntry {
        path,
        is_staged: !fields[0].starts_with('.'),
        is_unstaged: !fields[0].ends_with('.'),
        is_untracked: false,
        is_unmerged: sort == "u",
        in_index: in_index().filter(|_| sort == "1"),
    })
}
