//! What `conflicts` and `status` cost on the day, and whether `conflicts` is right.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Plan;
use super::office::{DEFAULT_BRANCH, Office, remote_name};
use crate::output::{excerpt, remark};
use crate::play::judge::{Conflicts, Merge, parse_merges};
use crate::program::Program;
use crate::summary::Share;
use crate::{children, hidden};

#[derive(Serialize)]
pub struct Commands {
    pub merge_tree: Cost,
    pub conflicts_cold: Cost,
    pub conflicts_warm: Cost,
    pub conflicts_json: Cost,
    pub status_first: Cost,
    pub status_warm: Cost,
    pub conflicts_after_a_commit: Option<Cost>,
    #[serde(flatten)]
    pub accuracy: Accuracy,
}

#[derive(Clone, Copy, Serialize)]
pub struct Cost {
    /// With all children, those that detach too.
    pub cpu_seconds: f64,
    pub seconds: f64,
    pub lines: usize,
}

#[derive(Default, Serialize)]
pub struct Accuracy {
    pub merged_listed: Share,
    pub merged_listed_names: Vec<String>,
    pub unlanded_hidden: Share,
    /// Each with what became of it.
    pub unlanded_hidden_names: BTreeMap<String, &'static str>,
    /// Of the listed branches that have no uncommitted work.
    pub disagreements: Share,
    pub disagreeing: Vec<Disagreement>,
    pub incomplete: Option<serde_json::Value>,
}

#[derive(Serialize)]
pub struct Disagreement {
    pub branch: String,
    pub git: Conflicts,
    pub stigmergy: Conflicts,
}

/// What `conflicts --json` prints.
#[derive(Deserialize)]
struct Forecast {
    lines: Vec<Listed>,
    conflicts: Vec<Row>,
    incomplete: Option<serde_json::Value>,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
}

#[derive(Deserialize)]
struct Row {
    path: String,
    between: Vec<String>,
    kind: String,
}

struct Branch {
    name: String,
    is_merged: bool,
    has_uncommitted_work: bool,
    fate: &'static str,
}

pub fn measure(plan: &Plan, office: &Office, product: &Program) -> Result<Commands> {
    let branches = branches(plan, office);
    let (merge_tree, merges) = merge_all(office, &branches)?;
    let run = |line: &str| {
        remark(&format!("running {line}"));
        cost_of(|| {
            let output = product.sealed(&office.root, &office.home()).args(line.split(' ')).output()?;
            let complaint = excerpt(&String::from_utf8_lossy(&output.stderr));
            ensure!(matches!(output.status.code(), Some(0 | 1)), "`{line}` failed: {complaint}");
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        })
    };
    let (conflicts_cold, conflicts_warm) = (run("conflicts")?.0, run("conflicts")?.0);
    let (conflicts_json, json) = run("conflicts --json")?;
    let forecast = serde_json::from_str(&json).context("`conflicts --json` printed an unknown format")?;
    let default_tree = office.git(&["rev-parse", "main^{tree}"]).line()?;
    let accuracy = judge(branches, merges, &default_tree, forecast);

    product.create_store(&office.root, &office.home())?;
    let (status_first, status_warm) = (run("status")?.0, run("status")?.0);
    let after_a_commit = |next: &String| office.pull(next).and_then(|()| Ok(run("conflicts")?.0));
    let conflicts_after_a_commit = plan.day.next.as_ref().map(after_a_commit).transpose()?;
    Ok(Commands {
        merge_tree,
        conflicts_cold,
        conflicts_warm,
        conflicts_json,
        status_first,
        status_warm,
        conflicts_after_a_commit,
        accuracy,
    })
}

fn branches(plan: &Plan, office: &Office) -> Vec<Branch> {
    let remote = plan.day.standing.iter().map(|pull| Branch {
        name: remote_name(pull.number),
        is_merged: pull.is_merged,
        has_uncommitted_work: false,
        fate: if pull.is_merged_in_the_end { "merged later" } else { "never merged" },
    });
    let local = office.branches.iter().cloned().map(|(name, has_uncommitted_work)| Branch {
        name,
        is_merged: false,
        has_uncommitted_work,
        fate: "local",
    });
    remote.chain(local).collect()
}

fn cost_of(work: impl FnOnce() -> Result<String>) -> Result<(Cost, String)> {
    children::settle();
    let (started, cpu_before) = (Instant::now(), children::cpu());
    let printed = work()?;
    let seconds = started.elapsed().as_secs_f64();
    children::settle();
    let cpu: Duration = children::cpu() - cpu_before;
    Ok((Cost { cpu_seconds: cpu.as_secs_f64(), seconds, lines: printed.lines().count() }, printed))
}

fn merge_all(office: &Office, branches: &[Branch]) -> Result<(Cost, Vec<Merge>)> {
    let pairs: String = branches.iter().map(|branch| format!("{DEFAULT_BRANCH} {}\n", branch.name)).collect();
    // The merged trees go elsewhere, so that the product does not find them already written.
    let objects = tempfile::tempdir()?;
    let git = office
        .git(&["merge-tree", "--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories"])
        .env("GIT_OBJECT_DIRECTORY", &objects.path().to_string_lossy())
        .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", ".git/objects")
        .input(pairs.as_bytes())?;
    let (cost, answer) = cost_of(|| git.text())?;
    let merges = Vec::from_iter(parse_merges(&answer));
    ensure!(merges.len() == branches.len(), "git merge-tree did not answer for every merge");
    Ok((cost, merges))
}

fn judge(branches: Vec<Branch>, merges: Vec<Merge>, default_tree: &str, forecast: Forecast) -> Accuracy {
    let listed = BTreeSet::from_iter(forecast.lines.iter().map(|line| &line.name));
    let is_default = |name: &String| name.strip_prefix("origin/").unwrap_or(name) == DEFAULT_BRANCH;
    let stops_git = |row: &&Row| hidden::Kind::named(&row.kind).is_none();
    let with_default = forecast.conflicts.iter().filter(|row| row.between.iter().any(is_default));
    let with_default = Vec::from_iter(with_default.filter(stops_git));

    let mut accuracy = Accuracy { incomplete: forecast.incomplete.clone(), ..Accuracy::default() };
    for (Branch { name, is_merged, has_uncommitted_work, fate }, merge) in branches.into_iter().zip(merges) {
        let is_listed = listed.contains(&name);
        let adds_nothing = !has_uncommitted_work && merge.conflicts.is_empty() && merge.tree == default_tree;
        if is_merged || adds_nothing {
            accuracy.merged_listed.add(is_listed);
            accuracy.merged_listed_names.extend(is_listed.then(|| name.clone()));
        } else {
            accuracy.unlanded_hidden.add(!is_listed);
            accuracy.unlanded_hidden_names.extend((!is_listed).then(|| (name.clone(), fate)));
        }
        if is_listed && !has_uncommitted_work {
            let rows = with_default.iter().filter(|row| row.between.contains(&name));
            let stigmergy: Conflicts = rows.map(|row| row.path.clone()).collect();
            let disagrees = stigmergy.is_empty() != merge.conflicts.is_empty();
            accuracy.disagreements.add(disagrees);
            if disagrees {
                accuracy.disagreeing.push(Disagreement { branch: name, git: merge.conflicts, stigmergy });
            }
        }
    }
    accuracy
}
