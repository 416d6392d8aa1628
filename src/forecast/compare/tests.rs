//! `compare` on small real repositories. Each has the worktrees `main`, `a` and `b`.

mod conflicts;
mod hidden;

use std::{fs, process::Command, rc::Rc};

use tempfile::TempDir;

use super::{Question, compare};
use crate::{
    base::{budget::Deadline, time},
    forecast::{Finding, Forecast, Kind},
    git::{Freshness, Git, Repository, checkout::canonical},
    project::config::Config,
};

const NOTHING: [&str; 0] = [];

struct Project(TempDir);

/// Forty lines that all differ.
fn numbered() -> String {
    (1..=40).map(|number| format!("line {number} of the file\n")).collect()
}

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("main", "a.txt", &numbered());
        files.iter().for_each(|(path, text)| project.write("main", path, text));
        project.git("main", "init -q -b main");
        project.commit("main", "Start");
        project.git("main", "worktree add -q -b a ../a");
        project.git("main", "worktree add -q -b b ../b");
        project
    }

    fn write(&self, worktree: &str, path: &str, text: &str) {
        let file = self.0.path().join(worktree).join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    fn replace(&self, worktree: &str, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.0.path().join(worktree).join(path)).unwrap();
        assert!(text.contains(old), "{old:?} is not in {path}");
        self.write(worktree, path, &text.replacen(old, new, 1));
    }

    fn set_line(&self, worktree: &str, number: usize, text: &str) {
        self.replace(worktree, "a.txt", &format!("line {number} of the file"), text);
    }

    fn commit(&self, worktree: &str, message: &str) {
        self.git(worktree, "add -A");
        assert!(self.succeeds(worktree, &["commit", "-q", "-m", message]));
    }

    #[track_caller]
    fn git(&self, worktree: &str, command: &str) {
        assert!(self.succeeds(worktree, &Vec::from_iter(command.split(' '))), "git {command} failed");
    }

    #[track_caller]
    fn git_stops(&self, worktree: &str, command: &str) {
        assert!(!self.succeeds(worktree, &Vec::from_iter(command.split(' '))), "git {command} did not stop");
    }

    fn succeeds(&self, worktree: &str, arguments: &[&str]) -> bool {
        let mut git = Command::new("git");
        git.current_dir(self.0.path().join(worktree));
        git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", self.0.path().join("no-settings"));
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
        git.args(arguments).output().unwrap().status.success()
    }

    fn forecast(&self) -> Forecast {
        let git = Git::discover(&canonical(&self.0.path().join("main")).unwrap()).unwrap();
        let repo = Rc::new(Repository::new(&git, Deadline::Never));
        Forecast::open(repo, Config::default(), time::now()).unwrap()
    }

    fn ask(&self, names: [&str; 2], question: &Question) -> Vec<Finding> {
        let forecast = self.forecast();
        let [ours, theirs] = names.map(|name| forecast.snapshot(forecast.branch(name).unwrap()));
        let found = compare(&ours, &theirs, question);
        assert_eq!(found.incomplete, []);
        found.findings
    }

    fn findings(&self, ours: &str, theirs: &str) -> Vec<Finding> {
        self.ask([ours, theirs], &Question::new(&Kind::ALL, Freshness::Exact))
    }

    /// Each finding as `content a.txt:10`.
    fn found(&self, ours: &str, theirs: &str) -> Vec<String> {
        describe(&self.findings(ours, theirs))
    }
}

fn describe(findings: &[Finding]) -> Vec<String> {
    let describe = |finding: &Finding| {
        let line = finding.line().map_or_else(String::new, |line| format!(":{line}"));
        format!("{} {}{line}", finding.kind_name(), finding.path)
    };
    findings.iter().map(describe).collect()
}
