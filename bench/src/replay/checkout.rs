//! A scratch working tree that follows the replay, so that servers see real files, moves and deletions.

use std::path::{self, Path, PathBuf};

use anyhow::Result;

use crate::git::git;

pub struct Checkout {
    root: PathBuf,
    commit: Option<String>,
}

impl Checkout {
    /// An empty tree at `root` that borrows the objects of `repo`, which is never written to.
    pub fn new(repo: &Path, root: PathBuf) -> Result<Self> {
        let source = git(repo, &["rev-parse", "--absolute-git-dir"])?;
        let target = path::absolute(&root)?;
        let args = [
            "clone",
            "--origin=origin",
            "--no-tags",
            "--quiet",
            "--shared",
            "--no-checkout",
            source.trim_end(),
            &target.to_string_lossy(),
        ];
        git(repo, &args)?;
        // Hooks would take the source's branches for work in progress.
        git(&root, &["remote", "remove", "origin"])?;
        // Filters such as Git LFS would fetch content, and line endings must not depend on the user's settings.
        std::fs::create_dir_all(root.join(".git/info"))?;
        std::fs::write(root.join(".git/info/attributes"), "* -filter -text -ident -working-tree-encoding\n")?;
        Ok(Self { root, commit: None })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn move_to(&mut self, commit: &str) -> Result<()> {
        if self.commit.as_deref() != Some(commit) {
            git(&self.root, &["reset", "--quiet", "--hard", "--no-recurse-submodules", commit])?;
            self.commit = Some(commit.to_owned());
        }
        Ok(())
    }
}
