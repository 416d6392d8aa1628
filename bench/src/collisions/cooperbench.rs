//! CooperBench's pairs: two features of one task, each a patch on the task's base commit.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::selection::{Candidate, Selection};
use crate::play::judge::Judge;

const LABELS_FILE: &str = "gold_conflict_report.json";

#[derive(Deserialize)]
struct Labels {
    all_results: Vec<Label>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Label {
    repo: String,
    task_id: u32,
    f1: u32,
    f2: u32,
    has_conflict: bool,
}

impl Label {
    fn task(&self) -> String {
        format!("{}/task{}", self.repo, self.task_id)
    }

    /// The numbers are padded, so that no id is the start of another.
    fn id(&self) -> String {
        format!("{}:{:02}+{:02}", self.task(), self.f1, self.f2)
    }
}

pub fn select(dataset: &Path, judges: &[Rc<Judge>], selection: &mut Selection) -> Result<()> {
    let path = dataset.join(LABELS_FILE);
    let read = || -> Result<Labels> { Ok(serde_json::from_slice(&fs::read(&path)?)?) };
    let mut labels = read()
        .with_context(|| format!("could not read {}; pass CooperBench's dataset folder", path.display()))?
        .all_results;
    labels.retain(|label| selection.admits(&label.id()));
    labels.sort();

    for labels in labels.chunk_by(|a, b| a.task() == b.task()) {
        selection.begin_source();
        let name = labels[0].task();
        match Task::open(&dataset.join(&name), judges) {
            Ok(mut task) => {
                for label in labels {
                    if let Err(error) = task.consider(label, selection) {
                        selection.left_out.add_unreadable(&label.id(), &error);
                    }
                }
            }
            Err(error) => {
                selection.left_out.add_unreadable(&format!("{name}, {} pairs", labels.len()), &error)
            }
        }
    }
    Ok(())
}

struct Task<'a> {
    folder: PathBuf,
    judge: &'a Rc<Judge>,
    base: String,
    /// The commit made of each feature.
    commits: BTreeMap<u32, String>,
}

impl<'a> Task<'a> {
    fn open(folder: &Path, judges: &'a [Rc<Judge>]) -> Result<Self> {
        let setup = fs::read_to_string(folder.join("setup.sh")).context("could not read its setup.sh")?;
        let base = setup
            .lines()
            .find_map(|line| line.strip_prefix("BASE_COMMIT=\"")?.split('"').next())
            .filter(|base| base.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .context("its setup.sh names no BASE_COMMIT")?;
        let has_base = |judge: &&Rc<Judge>| judge.git(&["cat-file", "-e", base]).run().is_ok();
        let judge =
            judges.iter().find(has_base).with_context(|| format!("no REPO has its base commit {base}"))?;
        Ok(Self { folder: folder.to_owned(), judge, base: base.to_owned(), commits: BTreeMap::new() })
    }

    fn commit(&mut self, feature: u32) -> Result<String> {
        if let Some(commit) = self.commits.get(&feature) {
            return Ok(commit.clone());
        }
        let path = self.folder.join(format!("feature{feature}/feature.patch"));
        let patch = fs::read(&path).with_context(|| format!("could not read {}", path.display()))?;
        self.judge.git(&["read-tree", &self.base]).run()?;
        self.judge.git(&["apply", "--cached", "--whitespace=nowarn"]).input(&patch)?.run()?;
        let tree = self.judge.git(&["write-tree", "--missing-ok"]).line()?;
        let subject = format!("Add feature {feature}");
        let commit = self.judge.git(&["commit-tree", "-p", &self.base, "-m", &subject, &tree]).line()?;
        self.commits.insert(feature, commit.clone());
        Ok(commit)
    }

    fn consider(&mut self, label: &Label, selection: &mut Selection) -> Result<()> {
        let (id, first, second) = (label.id(), self.commit(label.f1)?, self.commit(label.f2)?);
        let conflicts = self.judge.conflicts(&first, &second)?;
        if conflicts.is_empty() == label.has_conflict {
            selection.wrong_labels.push(id.clone());
        }
        if !selection.may_take(&conflicts) {
            return Ok(());
        }
        selection
            .offer(self.judge, Candidate { id: &id, base: &self.base, sides: [&first, &second], conflicts })
    }
}
