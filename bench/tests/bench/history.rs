use std::cell::Cell;
use std::fs;

use crate::support::{Sandbox, stdout};

/// Forty numbered lines, with `word` added to the chosen ones.
pub fn text(word: &str, chosen: &[usize]) -> String {
    let line = |number| format!("line {number} {}\n", if chosen.contains(&number) { word } else { "" });
    (1..=40).map(line).collect()
}

/// A git repository in the folder `repo` of a sandbox.
pub struct History(pub Sandbox, Cell<Option<u8>>);

impl History {
    pub fn new() -> Self {
        let history = Self(Sandbox::new(), Cell::default());
        fs::create_dir(history.0.path().join("repo")).unwrap();
        history.git("init --initial-branch main");
        history
    }

    /// Dates the commits that follow on this day of March 2020.
    pub fn set_day(&self, day: u8) {
        self.1.set(Some(day));
    }

    pub fn git(&self, line: &str) -> String {
        let line = format!("-C repo -c user.name=test -c user.email=test@example.com {line}");
        let date = self.1.get().map(|day| ("GIT_COMMITTER_DATE", format!("2020-03-{day:02}T12:00:00Z")));
        stdout(self.0.command("git", &line).envs(date))
    }

    pub fn commit(&self, subject: &str, files: &[(&str, &str)]) {
        for (path, content) in files {
            let path = self.0.path().join("repo").join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        self.git("add --all");
        self.git(&format!("commit --allow-empty -m '{subject}'"));
    }
}
