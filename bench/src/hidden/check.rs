//! Asks `check` whether one revision can land on another.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Kind;
use crate::git::Git;
use crate::output::excerpt;
use crate::play::judge::Judge;
use crate::program::Program;

pub struct Checker<'a> {
    judge: &'a Judge,
    product: &'a Program,
    /// A bare repository, whose only branch is the default one.
    git_dir: PathBuf,
}

#[derive(Deserialize, Serialize)]
pub struct Finding {
    pub kind: String,
    pub path: Option<String>,
    #[serde(default)]
    pub between: Value,
    #[serde(default)]
    pub detail: Value,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let detail = self.detail.as_str().map_or_else(|| self.detail.to_string(), str::to_owned);
        write!(f, "{} in {}: {detail}", self.kind, self.path.as_deref().unwrap_or("no file"))
    }
}

#[derive(Default, Deserialize)]
pub struct Verdict {
    ok: bool,
    pub findings: Vec<Finding>,
    /// Why it could not check.
    #[serde(skip)]
    pub unchecked: Option<String>,
}

impl Verdict {
    /// Whether a finding of that kind is on one of the paths, and fails the check if the kind should.
    pub fn finds(&self, kind: Kind, paths: &[String]) -> bool {
        let mut of_kind = self.findings.iter().filter(|finding| Kind::named(&finding.kind) == Some(kind));
        of_kind.any(|finding| paths.iter().any(|path| finding.to_string().contains(path)))
            && !(kind.fails_check() && self.ok)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kinds = Vec::from_iter(self.findings.iter().map(|finding| finding.kind.as_str()));
        match &self.unchecked {
            Some(why) => write!(f, "unchecked: {why}"),
            None => write!(f, "ok is {}, with [{}]", self.ok, kinds.join(", ")),
        }
    }
}

impl<'a> Checker<'a> {
    pub fn new(judge: &'a Judge, product: &'a Program) -> Result<Self> {
        let root = judge.root().join("checked");
        judge.lend_objects(&root)?;
        let git_dir = root.join(".git");
        // The plants are written to the judge's own objects, which lead on to the source's.
        let objects = judge.root().join(".git/objects");
        std::fs::write(git_dir.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?;
        Git::scratch(&git_dir, &["config", "core.bare", "true"]).run()?;
        let checker = Self { judge, product, git_dir };
        let has_check = checker.run(&["check", "--help"])?.status.success();
        ensure!(has_check, "this stigmergy-mcp has no `check`; pass a newer one with --server");
        Ok(checker)
    }

    /// Both are revisions of the judge's repository.
    pub fn check(&self, default_branch: &str, revision: &str) -> Result<Verdict> {
        let ids = self.judge.git(&["rev-parse", default_branch, revision]).line()?;
        let (default_branch, revision) = ids.split_once('\n').context("git did not name both commits")?;
        Git::scratch(&self.git_dir, &["update-ref", "refs/heads/main", default_branch]).run()?;
        let output = self.run(&["check", "--json", revision])?;
        let complaint = excerpt(&String::from_utf8_lossy(&output.stderr));
        let verdict = serde_json::from_slice::<Verdict>(&output.stdout);
        match output.status.code() {
            Some(0 | 1) => verdict.with_context(|| format!("`check {revision}` printed an unknown format")),
            Some(2) => Ok(Verdict { unchecked: Some(complaint), ..verdict.unwrap_or_default() }),
            _ => bail!(
                "`check {revision}` against {default_branch} failed with {}: {complaint}",
                output.status
            ),
        }
    }

    fn run(&self, arguments: &[&str]) -> Result<std::process::Output> {
        Ok(self.product.sealed(&self.git_dir, self.judge.root()).args(arguments).output()?)
    }
}
