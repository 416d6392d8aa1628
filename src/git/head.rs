//! What a worktree has checked out. Plain files tell most of it, and git is asked for the rest.

use std::fs;

use xxhash_rust::xxh3::xxh3_64;

use super::checkout::{Git, read_line};
use crate::git;

/// The reftable format keeps this placeholder in `HEAD`.
const IN_REFTABLE: &str = "ref: refs/heads/.invalid";

impl Git {
    /// The branch that is checked out or being rebased, or the start of a detached commit.
    pub(crate) fn branch(&self) -> Option<String> {
        let head = self.head()?;
        let name = match head.strip_prefix("ref: ") {
            _ if head == IN_REFTABLE => self.ask_reftable(&["symbolic-ref", "--quiet", "HEAD"]),
            name => name.map(str::to_owned),
        };
        let rebased = || {
            ["rebase-merge", "rebase-apply"]
                .iter()
                .find_map(|it| read_line(&self.git_dir.join(it).join("head-name")))
        };
        let branch =
            name.or_else(rebased).and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()));
        branch.or_else(|| Some(self.head_commit()?.get(..7)?.to_owned()))
    }

    pub(crate) fn head_commit(&self) -> Option<String> {
        let head = self.head()?;
        if head == IN_REFTABLE {
            return self.ask_reftable(&["rev-parse", "--verify", "--quiet", "HEAD"]);
        }
        let Some(name) = head.strip_prefix("ref: ") else { return Some(head) };
        read_line(&self.common_dir.join(name)).or_else(|| {
            let packed = fs::read_to_string(self.common_dir.join("packed-refs")).ok()?;
            packed.lines().find_map(|line| Some(line.strip_suffix(name)?.strip_suffix(' ')?.to_owned()))
        })
    }

    /// Whether a file is missing only because a sparse checkout leaves it out.
    pub(crate) fn leaves_out(&self, path: &str) -> bool {
        self.git_dir.join("info/sparse-checkout").exists()
            && git::ask(&self.root, ["--literal-pathspecs", "ls-files", "-t", "--", path])
                .is_some_and(|it| it.starts_with(b"S "))
    }

    /// A Jujutsu workspace has none, whatever its files are called.
    fn head(&self) -> Option<String> {
        read_line(&self.git_dir.join("HEAD"))
            .filter(|_| self.git_dir != self.root || self.root == self.common_dir)
    }

    /// The answer is remembered until a ref changes, which renames a table.
    fn ask_reftable(&self, question: &[&str]) -> Option<String> {
        let tables = [&self.git_dir, &self.common_dir]
            .map(|it| fs::read(it.join("reftable/tables.list")).unwrap_or_default());
        let stamp = format!("{:016x} ", xxh3_64(&tables.concat()));
        let folder = self.own_dir().join("heads");
        let file =
            folder.join(format!("{:016x}", xxh3_64(format!("{:?}{question:?}", self.git_dir).as_bytes())));
        let remembered = fs::read_to_string(&file)
            .ok()
            .and_then(|it| Some(it.strip_prefix(&stamp)?.strip_suffix('\n')?.to_owned()));
        let answer = remembered.or_else(|| {
            // Exit code 1 says that there is none, and is worth remembering too.
            let output = git::command(&self.root)
                .args(question)
                .output()
                .ok()
                .filter(|it| matches!(it.status.code(), Some(0 | 1)))?;
            let answer = String::from_utf8_lossy(&output.stdout).trim().to_owned();
            let _ = fs::create_dir_all(&folder).and_then(|()| fs::write(&file, format!("{stamp}{answer}\n")));
            Some(answer)
        });
        answer.filter(|answer| !answer.is_empty())
    }
}
