//! Follows `status` to the end on random histories, with real git. It lands what is ready and pastes each next
//! step, and git must never do anything but what the row has said.

use std::{collections::BTreeSet, fs};

use fastrand::Rng;
use serde_json::Value;

use super::{FILE, check, commit, paste, project, rows, set, squash};
use crate::support::{Dir, assert_has};

const MOST_STEPS: usize = 80;

struct History {
    repo: Dir,
    random: Rng,
    /// The lines that the default branch must have in the end.
    wanted: BTreeSet<String>,
    /// Makes each line and each migration differ from all others.
    counter: usize,
}

/// `STIGMERGY_TEST_HISTORIES=100` tries more of them.
#[test]
fn following_status_lands_everything_without_a_surprise() {
    let seeds = std::env::var("STIGMERGY_TEST_HISTORIES").map_or(4, |count| count.parse().unwrap());
    let mut met = BTreeSet::new();
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut history =
            History { repo: project(), random: Rng::with_seed(seed), wanted: BTreeSet::new(), counter: 0 };
        history.make_branches();
        met.extend(history.follow_status());
        let landed = fs::read_to_string(history.repo.join(FILE)).unwrap();
        assert!(
            history.wanted.iter().all(|line| landed.lines().any(|it| it == line)),
            "{:?}\n{landed}",
            history.wanted
        );
        assert_eq!(history.repo.git(&["branch", "--format=%(refname:short)"]), "main\n");
    }
    assert_eq!(Vec::from_iter(met), ["breaks", "conflicts", "landed", "ready", "stacked", "uncommitted"]);
}

impl History {
    fn make_branches(&mut self) {
        let mut starts = vec![self.repo.clone()];
        for number in 0..5 {
            let start = if self.random.u8(..3) == 0 { self.random.usize(..starts.len()) } else { 0 };
            let worktree = starts[start].worktree(&format!("b{number}"));
            let commits = self.random.usize(..3);
            (0..commits).for_each(|_| self.commit_a_change(&worktree));
            if commits == 0 || self.random.u8(..4) == 0 {
                self.change(&worktree);
            } else {
                starts.push(worktree);
            }
            if self.random.bool() {
                self.commit_a_change(&starts[0]);
            }
        }
    }

    /// Few lines are in use, so that branches often meet.
    fn change(&mut self, dir: &Dir) {
        self.counter += 1;
        let text = format!("change {}", self.counter);
        self.wanted.remove(&set(dir, 4 * self.random.usize(1..10), &text));
        self.wanted.insert(text);
        if self.random.u8(..4) == 0 {
            let number = dir.files_in("migrations").len() + 1;
            dir.write(
                &format!("migrations/{number:03}_step{}.sql", self.counter),
                format!("-- {}\n", self.counter),
            );
        }
    }

    fn commit_a_change(&mut self, dir: &Dir) {
        self.change(dir);
        commit(dir, &format!("Make change {}", self.counter));
    }

    /// Gives the states that were met.
    fn follow_status(&mut self) -> BTreeSet<String> {
        let mut met = BTreeSet::new();
        for _ in 0..MOST_STEPS {
            let rows = rows(&self.repo);
            met.extend(rows.iter().map(|row| row["state"].as_str().unwrap().to_owned()));
            let open = Vec::from_iter(rows.iter().filter(|row| row["state"] != "stacked"));
            let Some(row) = self.random.choice(open) else { return met };
            println!("{row}");
            self.act_on(row);
            // The step of a branch without a worktree has switched to it.
            self.repo.git(&["switch", "-q", "main"]);
        }
        panic!("status does not come to an end");
    }

    fn act_on(&mut self, row: &Value) {
        let (name, next) = (row["name"].as_str().unwrap(), row["next"].as_str());
        let dir = row["worktree"].as_str().map_or(self.repo.clone(), |root| self.repo.dir(root));
        match (row["state"].as_str().unwrap(), next) {
            ("ready", None) => self.land(name),
            ("ready" | "uncommitted" | "landed", Some(next)) => drop(paste(&dir, next).ok()),
            ("conflicts", Some(next)) => {
                let run = paste(&dir, next);
                // A rebase leaves out the commits whose echo was the conflict, so it need not stop.
                if run.code != Some(0) || !next.contains("rebase") {
                    assert_has(&run.stdout, "CONFLICT");
                    keep_both_sides(&dir, if next.contains("rebase") { "rebase" } else { "merge" });
                }
            }
            ("breaks", Some(next)) => {
                assert_eq!(paste(&dir, next).code, Some(1));
                take_a_free_number(&dir);
            }
            _ => panic!("there is nothing to do about {row}"),
        }
    }

    fn land(&mut self, name: &str) {
        assert_eq!(check(&self.repo, &[name])["ok"], true);
        if self.random.bool() {
            squash(&self.repo, name);
        } else {
            self.repo.git(&["merge", "-q", "--no-edit", name]);
        }
        let state = super::row(&self.repo, name)["state"].clone();
        assert!(state == "landed" || state == "uncommitted", "{name} is {state} after it has landed");
    }
}

/// Resolves each stop of a merge or a rebase by deleting the markers.
fn keep_both_sides(dir: &Dir, operation: &str) {
    loop {
        let text = fs::read_to_string(dir.join(FILE)).unwrap();
        dir.write(
            FILE,
            String::from_iter(text.split_inclusive('\n').filter(|line| !line.starts_with(['<', '=', '>']))),
        );
        let run = paste(dir, &format!("git add -A && git {operation} --continue"));
        if run.code == Some(0) {
            return;
        }
        assert_has(&run.stdout, "CONFLICT");
    }
}

/// Does what the first finding advises. Nothing else in these histories is wrong.
fn take_a_free_number(dir: &Dir) {
    let report = check(dir, &[]);
    let finding = report["findings"].as_array().unwrap().first().unwrap();
    assert_eq!(finding["kind"], "number", "{report}");
    let free_name = finding["detail"].as_str().unwrap().rsplit(' ').next().unwrap().trim_end_matches('.');
    fs::rename(dir.join(finding["path"].as_str().unwrap()), dir.join("migrations").join(free_name)).unwrap();
    commit(dir, "Take a free number");
}
