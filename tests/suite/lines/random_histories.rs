//! The forecast is held to `git merge-tree` on random histories, with squashes, picks, reverts, stacks and moved folders.

use std::{collections::BTreeSet, fs};

use fastrand::Rng;
use serde_json::Value;

use crate::support::{Dir, Run, column};

const STEPS: usize = 30;
const MOST_BRANCHES: usize = 5;
const KINDS_THAT_STOP_GIT: [&str; 4] = ["content", "add/add", "modify/delete", "file location"];

struct History {
    repo: Dir,
    random: Rng,
    /// The first is `main`.
    branches: Vec<String>,
    /// Each new line, file and folder gets the next number, so no two are alike.
    counter: usize,
}

impl History {
    fn grow(seed: u64) -> Self {
        let (repo, random) = (Dir::plain(), Rng::with_seed(seed));
        let mut history = Self { repo, random, branches: vec!["main".to_owned()], counter: 0 };
        history.repo.git(&["init", "-q", "-b", "main"]);
        ["one", "one", "two", "two", "two/inner"].iter().for_each(|folder| history.add_file(folder));
        history.repo.commit();
        for step in 1..=STEPS {
            history.step();
            // What an earlier look has kept must not mislead a later one.
            if step % 8 == 0 {
                history.forecast(&[]);
            }
        }
        history.repo.git(&["switch", "-q", "main"]);
        history
    }

    fn step(&mut self) {
        let [here, other] = [(); 2].map(|()| self.random.choice(&self.branches).unwrap().clone());
        self.repo.git(&["switch", "-q", &here]);
        match self.random.usize(..20) {
            _ if self.branches.len() < 3 => self.start_branch(),
            0 | 1 if self.branches.len() <= MOST_BRANCHES => self.start_branch(),
            2..=4 => {
                self.repo.git(&["switch", "-q", "main"]);
                self.commit_if_clean(&["merge", "--squash", &here], "Squash a branch");
            }
            5 | 6 => self.commit_if_clean(&["cherry-pick", "--no-commit", &other], "Pick a commit"),
            7 => self.commit_if_clean(&["revert", "--no-commit", "HEAD"], "Revert a commit"),
            8 => self.commit_if_clean(&["merge", "--no-commit", &other], "Merge a branch"),
            choice => self.change_files(choice),
        }
    }

    /// It is stacked on another unless `main` is checked out.
    fn start_branch(&mut self) {
        self.branches.push(format!("branch-{}", self.branches.len()));
        self.repo.git(&["switch", "-qc", self.branches.last().unwrap()]);
        self.change_files(usize::MAX);
    }

    fn change_files(&mut self, choice: usize) {
        let files = self.repo.git(&["ls-files"]);
        let Some(file) = self.random.choice(Vec::from_iter(files.lines())) else { return };
        let (folder, number) = (file.rsplit_once('/').unwrap().0, self.next_number());
        match choice {
            9 => drop(self.repo.git(&["mv", folder, &format!("folder-{number}")])),
            10 | 11 => self.add_file(folder),
            12 => drop(self.repo.git(&["rm", "-q", file])),
            _ => {
                let text = fs::read_to_string(self.repo.join(file)).unwrap();
                let mut lines = Vec::from_iter(text.lines().map(|line| format!("{line}\n")));
                *self.random.choice(&mut lines).unwrap() = format!("line {number}\n");
                self.repo.write(file, lines.concat());
            }
        }
        self.repo.commit();
    }

    fn add_file(&mut self, folder: &str) {
        let text = String::from_iter((0..10).map(|_| format!("line {}\n", self.next_number())));
        self.repo.write(&format!("{folder}/{}.txt", self.counter), text);
    }

    fn next_number(&mut self) -> usize {
        self.counter += 1;
        self.counter
    }

    fn commit_if_clean(&self, command: &[&str], message: &str) {
        if self.try_git(command).code == Some(0) {
            self.try_git(&["commit", "-q", "-m", message]);
        }
        self.repo.git(&["reset", "-q", "--hard"]);
    }

    fn try_git(&self, arguments: &[&str]) -> Run {
        let mut git = self.repo.program("git");
        Run::of(
            git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]).args(arguments),
            b"",
        )
    }

    /// The tree that git's merge makes, and the files at which it stops.
    fn merged(&self, [one, other]: [&str; 2]) -> (String, BTreeSet<String>) {
        let printed =
            self.try_git(&["merge-tree", "--write-tree", "--name-only", "--no-messages", one, other]).stdout;
        (printed.lines().next().unwrap().to_owned(), printed.lines().skip(1).map(file_name).collect())
    }

    /// Whether merging a branch would have changed nothing at some commit of `main`.
    fn has_been_held(&self, branch: &str) -> bool {
        let commits = self.repo.git(&["log", "--format=%H %T", "main"]);
        let mut commits = commits.lines().filter_map(|line| line.split_once(' '));
        commits.any(|(commit, tree)| self.merged([commit, branch]) == (tree.to_owned(), BTreeSet::new()))
    }

    fn forecast(&self, names: &[&str]) -> Value {
        serde_json::from_str(&self.repo.run(&[&["conflicts", "--json"], names].concat()).stdout).unwrap()
    }
}

/// A file keeps its name when its folder moves.
fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap().to_owned()
}

fn files_between(forecast: &Value, pair: [&str; 2]) -> BTreeSet<String> {
    let rows = forecast["conflicts"].as_array().unwrap().iter();
    let rows =
        rows.filter(|row| pair.iter().all(|name| row["between"][0] == *name || row["between"][1] == *name));
    let rows = rows.filter(|row| KINDS_THAT_STOP_GIT.iter().any(|kind| row["kind"] == *kind));
    rows.map(|row| file_name(row["path"].as_str().unwrap())).collect()
}

#[test]
fn the_same_files_conflict_as_for_git_whatever_the_history() {
    let seeds = std::env::var("TEST_STIGMERGY_SEEDS").map_or(6, |count| count.parse().unwrap());
    let mut conflicting_pairs = 0;
    for seed in 0..seeds {
        let history = History::grow(seed);
        let (overview, branches) = (history.forecast(&[]), &history.branches);
        let listed = column(&overview["lines"], "name");
        for (position, later) in branches.iter().enumerate() {
            for earlier in &branches[..position] {
                let pair = [&**earlier, &**later];
                let (_, truth) = history.merged(pair);
                conflicting_pairs += usize::from(!truth.is_empty());
                assert_eq!(files_between(&history.forecast(&pair), pair), truth, "seed {seed}: {pair:?}");
                if earlier == "main" && listed.contains(&&**later) {
                    assert_eq!(files_between(&overview, pair), truth, "seed {seed}: {later} among all");
                }
            }
            if position > 0 && !listed.contains(&&**later) {
                assert!(history.has_been_held(later), "seed {seed}: {later} is hidden");
            }
        }
    }
    assert!(conflicting_pairs >= 2 * seeds as usize, "only {conflicting_pairs} pairs conflict");
}
