//! Git's own answer on what conflicts, given in a scratch repository so that the source is only read.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::changes::Version;
use crate::git::{Git, git};

/// Stands for a conflict that git ties to no file, such as a folder split in two.
const NO_FILE: &str = "(a folder)";

pub type Conflicts = BTreeSet<String>;

pub struct Judge {
    scratch: TempDir,
    /// The source's git directory.
    source: PathBuf,
    object_format: String,
    /// The commit that the source has checked out.
    pub head: String,
}

impl Judge {
    pub fn new(repo: &Path) -> Result<Self> {
        let question =
            ["rev-parse", "--path-format=absolute", "--git-common-dir", "--show-object-format", "HEAD^0"];
        let answer = git(repo, &question)
            .with_context(|| format!("{} is not a git repository with a commit", repo.display()))?;
        let mut lines = answer.lines().map(str::to_owned);
        let mut next = || lines.next().context("git did not describe the repository");
        let judge = Self {
            source: next()?.into(),
            object_format: next()?,
            head: next()?,
            scratch: tempfile::tempdir()?,
        };
        judge.lend_objects(judge.root())?;
        Ok(judge)
    }

    /// Makes a repository at `root` that can read the source's objects, and has none of its refs or settings.
    pub fn lend_objects(&self, root: &Path) -> Result<()> {
        fs::create_dir_all(root.join(".git/objects/info"))?;
        Git::scratch(
            root,
            &[
                "init",
                "--quiet",
                "--template=",
                "--initial-branch=main",
                "--object-format",
                &self.object_format,
            ],
        )
        .run()?;
        let objects = self.source.join("objects");
        fs::write(root.join(".git/objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
        // Edits are cut from blobs, so the files on disk must be those blobs byte for byte.
        fs::create_dir_all(root.join(".git/info"))?;
        fs::write(root.join(".git/info/attributes"), "* -filter -text -ident -working-tree-encoding\n")?;
        let shallow = self.source.join("shallow");
        if shallow.exists() {
            fs::copy(shallow, root.join(".git/shallow"))?;
        }
        Ok(())
    }

    pub fn root(&self) -> &Path {
        self.scratch.path()
    }

    pub fn git(&self, args: &[&str]) -> Git {
        Git::scratch(self.root(), args)
    }

    /// The files that conflict when each of `others` is merged into `first`, under the attributes of `first`.
    pub fn conflicts_with_each(&self, first: &str, others: &[String]) -> Result<Vec<Conflicts>> {
        let merges: String = others.iter().map(|other| format!("{first} {other}\n")).collect();
        let answer = self
            .git(&["merge-tree", "--stdin", "--name-only", "--no-messages"])
            .env("GIT_ATTR_SOURCE", first)
            .input(merges.as_bytes())?
            .text()?;
        let verdicts: Vec<_> = parse_merges(&answer).map(|merge| merge.conflicts).collect();
        ensure!(verdicts.len() == others.len(), "git merge-tree did not answer for every merge");
        Ok(verdicts)
    }

    pub fn conflicts(&self, first: &str, second: &str) -> Result<Conflicts> {
        Ok(self.conflicts_with_each(first, &[second.to_owned()])?.remove(0))
    }

    /// The files of `commit` whose content the source lacks, as a partial clone may.
    pub fn absent_files(&self, commit: &str) -> Result<Vec<String>> {
        let tree = format!("{commit}^{{tree}}");
        let objects = self.git(&["rev-list", "--quiet", "--objects", "--missing=print", &tree]).text()?;
        let absent: BTreeSet<_> = objects.lines().filter_map(|line| line.strip_prefix('?')).collect();
        if absent.is_empty() {
            return Ok(Vec::new());
        }
        let files = self.files(commit)?.into_iter();
        Ok(files.filter(|file| absent.contains(file.blob.as_str())).map(|file| file.path).collect())
    }

    pub fn files(&self, commit: &str) -> Result<Vec<Version>> {
        let entries = self.git(&["ls-tree", "-r", "-z", commit]).text()?;
        let parse = |entry: &str| {
            let (about, path) = entry.split_once('\t')?;
            let [mode, _, blob] = about.split(' ').collect::<Vec<_>>()[..] else { return None };
            Some(Version { path: path.to_owned(), blob: blob.to_owned(), mode: mode.to_owned() })
        };
        Ok(entries.split('\0').filter_map(parse).collect())
    }

    /// The ordinary files of `commit` whose content the source has.
    pub fn readable_files(&self, commit: &str) -> Result<Vec<Version>> {
        let (mut files, absent) = (self.files(commit)?, self.absent_files(commit)?);
        files.retain(|file| file.mode == "100644" && !absent.contains(&file.path));
        Ok(files)
    }

    /// The content of each blob.
    pub fn read(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>> {
        let answer = self.git(&["cat-file", "--batch"]).input(ids.join("\n").as_bytes())?.bytes()?;
        let mut rest = answer.as_slice();
        let next = |id: &&str| {
            let mut parse = || {
                let end = rest.iter().position(|&byte| byte == b'\n')?;
                let size: usize = str::from_utf8(&rest[..end]).ok()?.rsplit(' ').next()?.parse().ok()?;
                let (content, after) = rest[end + 1..].split_at_checked(size)?;
                rest = after.get(1..)?;
                Some(content.to_vec())
            };
            parse().with_context(|| format!("the repository lacks the blob {id}"))
        };
        ids.iter().map(next).collect()
    }
}

pub struct Merge {
    pub tree: String,
    pub conflicts: Conflicts,
}

/// Reads `git merge-tree --stdin --name-only --no-messages`, whose records are whether the merge is clean, its
/// tree, and the files that conflict.
pub fn parse_merges(answer: &str) -> impl Iterator<Item = Merge> {
    answer.split_terminator("\0\0").map(|record| {
        let mut fields = record.split('\0').skip(1).map(str::to_owned);
        let (tree, mut conflicts) = (fields.next().unwrap_or_default(), Conflicts::from_iter(fields));
        if conflicts.is_empty() && record.starts_with('0') {
            conflicts.insert(NO_FILE.to_owned());
        }
        Merge { tree, conflicts }
    })
}
