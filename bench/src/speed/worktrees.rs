//! A generated repository in which many branches are under way.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use anyhow::Result;
use tempfile::TempDir;

use crate::git::{Git, Import};

/// The file that every other worktree changes, each at a line of its own.
pub const BUSY_FILE: &str = "src/busy.rs";
/// The file that nobody changes.
pub const CALM_FILE: &str = "src/calm.rs";
/// A line of both that nobody changes.
pub const FREE_LINE: usize = 2;

const MAIN: &str = "refs/heads/main";
const LINES_APART: usize = 10;
const SMALL_FILE_LINES: usize = 20;

pub struct Plan {
    pub files: usize,
    pub worktrees: usize,
    pub branches: usize,
}

/// A branch, and a file that only it changes.
pub struct Probe {
    pub branch: String,
    pub file: String,
}

pub struct Worktrees {
    folder: TempDir,
    /// The first, middle and last remote branch, and the last worktree.
    pub probes: Vec<Probe>,
}

pub fn line(number: usize) -> String {
    format!("pub const SETTING_{number}: u32 = {number};\n")
}

/// The line of the busy file that this worktree changes.
pub fn busy_line(worktree: usize) -> usize {
    (worktree + 1) * LINES_APART
}

fn source(path: &str, lines: usize, changed: Option<usize>) -> String {
    let text =
        |number| if changed == Some(number) { line(number).replace("u32", "u64") } else { line(number) };
    format!("// {path}\n{}", (1..lines).map(text).collect::<String>())
}

pub fn small_file(number: usize) -> String {
    format!("src/area{}/part{}/file{number}.rs", number / 1000, number / 50 % 20)
}

fn worktree_branch(worktree: usize) -> String {
    format!("task-{worktree:04}")
}

fn remote_branch(branch: usize) -> String {
    format!("topic-{branch:04}")
}

impl Worktrees {
    /// Every worktree and remote branch has a commit on a file of its own. Half of the worktrees have committed
    /// their change to the busy file, and the others have not.
    pub fn new(plan: &Plan) -> Result<Self> {
        Self::with_paths(plan, small_file)
    }

    /// The files of one folder must have numbers that follow each other.
    pub fn with_paths(plan: &Plan, small_file: fn(usize) -> String) -> Result<Self> {
        let own_file = |branch: usize| small_file(plan.worktrees + branch);
        let files = plan.files.max(plan.worktrees + plan.branches);
        let mut remotes = vec![0, plan.branches / 2, plan.branches.saturating_sub(1)];
        remotes.retain(|&branch| branch < plan.branches);
        remotes.dedup();
        let mut probes: Vec<_> = remotes
            .into_iter()
            .map(|branch| Probe { branch: remote_branch(branch), file: own_file(branch) })
            .collect();
        probes.push(Probe {
            branch: worktree_branch(plan.worktrees - 1),
            file: small_file(plan.worktrees - 1),
        });
        let repo = Self { folder: tempfile::tempdir()?, probes };

        let large = |path: &str, changed| source(path, busy_line(plan.worktrees).max(200), changed);
        let busy = |worktree| large(BUSY_FILE, Some(busy_line(worktree)));
        let small = |path: &str, changed| source(path, SMALL_FILE_LINES, changed);
        let mut paths: Vec<_> = (0..files).map(small_file).collect();
        let mut import = Import::default();
        import.commit(MAIN, None, "Start");
        paths.iter().for_each(|path| import.write(path, small(path, None).as_bytes(), false));
        for path in [BUSY_FILE, CALM_FILE] {
            import.write(path, large(path, None).as_bytes(), false);
            paths.push(path.to_owned());
        }
        let mut widen = |name: String, path: &str, busy: Option<String>| {
            import.commit(&name, Some(MAIN), &format!("Widen a setting in {path}"));
            import.write(path, small(path, Some(FREE_LINE)).as_bytes(), false);
            busy.iter().for_each(|content| import.write(BUSY_FILE, content.as_bytes(), false));
        };
        for worktree in 0..plan.worktrees {
            let name = format!("refs/heads/{}", worktree_branch(worktree));
            widen(name, &small_file(worktree), (worktree % 2 == 0).then(|| busy(worktree)));
        }
        for branch in 0..plan.branches {
            widen(format!("refs/remotes/origin/{}", remote_branch(branch)), &own_file(branch), None);
        }

        let root = repo.root();
        Git::scratch(repo.home(), &["init", "--quiet", "--initial-branch=main", "reader"]).run()?;
        import.run(&root)?;
        Git::scratch(&root, &["pack-refs", "--all"]).run()?;
        Git::scratch(&root, &["checkout", "--quiet", "--force", "-b", "reader"]).run()?;
        for worktree in 0..plan.worktrees {
            let own = small_file(worktree);
            let changed = [(BUSY_FILE, busy(worktree)), (&own, small(&own, Some(FREE_LINE)))];
            repo.add_worktree(&worktree_branch(worktree), &paths, &changed)?;
        }
        repo.settle_indexes(plan.worktrees)?;
        Ok(repo)
    }

    pub fn home(&self) -> &Path {
        self.folder.path()
    }

    /// The worktree of the agent that is timed, on a branch with no changes yet.
    pub fn root(&self) -> PathBuf {
        self.home().join("reader")
    }

    /// Unchanged files are hard links to the reader's, since real copies would take gigabytes and minutes.
    fn add_worktree(&self, branch: &str, paths: &[String], changed: &[(&str, String)]) -> Result<()> {
        let (root, tree) = (self.root(), self.home().join(branch));
        Git::scratch(
            &root,
            &["worktree", "add", "--quiet", "--no-checkout", &format!("../{branch}"), branch],
        )
        .run()?;
        for paths in paths.chunk_by(|a, b| Path::new(a).parent() == Path::new(b).parent()) {
            fs::create_dir_all(tree.join(&paths[0]).parent().unwrap_or(&tree))?;
            for path in paths {
                match changed.iter().find(|file| file.0 == path) {
                    Some((_, content)) => fs::write(tree.join(path), content)?,
                    None => fs::hard_link(root.join(path), tree.join(path))?,
                }
            }
        }
        Ok(())
    }

    /// Linking changes a file's status, so the indexes are made last. Then git need not read any file again.
    fn settle_indexes(&self, worktrees: usize) -> Result<()> {
        let git_dir = self.root().join(".git");
        // Git distrusts a file that is no older than the index, to the second.
        thread::sleep(Duration::from_secs(1));
        Git::scratch(&self.root(), &["update-index", "--refresh"]).run()?;
        for branch in (0..worktrees).map(worktree_branch) {
            fs::copy(git_dir.join("index"), git_dir.join("worktrees").join(&branch).join("index"))?;
            Git::scratch(&self.home().join(branch), &["reset", "--quiet", "--refresh"]).run()?;
        }
        Ok(())
    }
}
