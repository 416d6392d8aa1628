//! `collisions --uses`: which real clean merges are said to break a use, and which planted breaks are found.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::Value;

use super::Args;
use crate::output::{self, Progress, Table, excerpt, name_of};
use crate::plant::Tree;
use crate::plant::uses::Change;
use crate::play::judge::Judge;
use crate::program::Program;
use crate::summary::Share;

const DEFAULT_MERGES: usize = 200;

#[derive(Serialize)]
struct Report {
    repositories: Vec<Repository>,
}

#[derive(Default, Serialize)]
struct Repository {
    name: String,
    clean_merges_flagged: Share,
    renames_found: Share,
    new_parameters_found: Share,
    /// Each with the row that `conflicts` gave.
    flagged: Vec<(String, Value)>,
    missed: Vec<String>,
    /// The merges of which the product said that it could not compare everything.
    incomplete: Vec<String>,
}

pub fn run(args: &Args, product: &Program) -> Result<()> {
    let mut repositories = Vec::new();
    for repo in &args.repos {
        let judge = Judge::new(repo)?;
        let name = repo.file_name().unwrap_or(repo.as_os_str()).to_string_lossy().into_owned();
        let mut result = Repository { name, ..Repository::default() };
        result.try_merges(&judge, product, args)?;
        if args.plants > 0 {
            result.try_plants(&judge, product, args)?;
        }
        repositories.push(result);
    }
    let report = Report { repositories };
    if args.json { output::print_json(&report) } else { output::print(&report.to_string()) }
}

impl Repository {
    fn try_merges(&mut self, judge: &Judge, product: &Program, args: &Args) -> Result<()> {
        let limit = args.limit.map_or(DEFAULT_MERGES, NonZeroUsize::get);
        let merges = judge
            .git(&["rev-list", "--min-parents=2", "--max-parents=2", "--parents", &judge.head])
            .text()?;
        let progress = Progress::new("merges", limit);
        for line in merges.lines() {
            let [merge, first, second] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
            if self.clean_merges_flagged.of == limit {
                break;
            }
            let is_wanted = args.only.is_empty() || args.only.iter().any(|only| merge.starts_with(only));
            let base = || judge.git(&["merge-base", first, second]).line().ok();
            // Where one side already held the other, nobody worked in parallel.
            let Some(base) = is_wanted.then(base).flatten().filter(|base| base != first && base != second)
            else {
                continue;
            };
            if !judge.conflicts(first, second).is_ok_and(|conflicts| conflicts.is_empty()) {
                continue;
            }
            let refs = format!(
                "update refs/heads/main {base}\nupdate refs/heads/first {first}\nupdate refs/heads/second {second}\n"
            );
            judge.git(&["update-ref", "--stdin"]).input(refs.as_bytes())?.run()?;
            let (uses, is_complete) =
                broken_uses(judge.root(), product).with_context(|| format!("in {merge}"))?;
            self.incomplete.extend((!is_complete).then(|| merge[..12].to_owned()));
            self.clean_merges_flagged.add(!uses.is_empty());
            self.flagged.extend(uses.into_iter().map(|row| (merge[..12].to_owned(), row)));
            progress.advance();
        }
        Ok(())
    }

    fn try_plants(&mut self, judge: &Judge, product: &Program, args: &Args) -> Result<()> {
        let tree = Tree::read(judge)?;
        let progress = Progress::new("plants", 2 * args.plants);
        let mut random = fastrand::Rng::with_seed(args.seed);
        for (change, share) in [
            (Change::Rename, &mut self.renames_found),
            (Change::NewParameter, &mut self.new_parameters_found),
        ] {
            for tag in tree.candidates(&mut random) {
                if share.of == args.plants {
                    break;
                }
                let Some(site) = tree.plant_use(judge, tag, change, &mut random)? else { continue };
                let (uses, _) = broken_uses(judge.root(), product)?;
                let is_found = uses.iter().any(|row| row["name"] == *tag.name && row["path"] == site.path);
                share.add(is_found);
                if !is_found {
                    let (change, line) = (name_of(&change), site.line + 1);
                    let (home, text) = (format!("{}:{}", tag.path, tag.line + 1), excerpt(site.text));
                    self.missed.push(format!(
                        "{change} of {} in {home}, used at {}:{line}: {text}",
                        tag.name, site.path
                    ));
                }
                progress.advance();
            }
        }
        Ok(())
    }
}

/// The `use` rows between the branches `first` and `second`, and whether everything was compared.
fn broken_uses(root: &Path, product: &Program) -> Result<(Vec<Value>, bool)> {
    // With no branch checked out, the empty folder does not count as deleting every file.
    crate::git::Git::scratch(root, &["symbolic-ref", "HEAD", "refs/heads/unborn"]).run()?;
    let output = product.sealed(root, root).args(["conflicts", "--json", "first", "second"]).output()?;
    let complaint = excerpt(&String::from_utf8_lossy(&output.stderr));
    ensure!(matches!(output.status.code(), Some(0 | 1)), "conflicts failed: {complaint}");
    let answer: Value =
        serde_json::from_slice(&output.stdout).with_context(|| format!("conflicts failed: {complaint}"))?;
    let rows = answer["conflicts"].as_array().context("conflicts printed no list")?;
    Ok((rows.iter().filter(|row| row["kind"] == "use").cloned().collect(), answer["incomplete"].is_null()))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shares = |it: &Repository| [it.clean_merges_flagged, it.renames_found, it.new_parameters_found];
        let mut rows = Vec::from_iter(self.repositories.iter().map(|it| (it.name.as_str(), shares(it))));
        let total = |column: usize| Share {
            count: rows.iter().map(|(_, shares)| shares[column].count).sum(),
            of: rows.iter().map(|(_, shares)| shares[column].of).sum(),
        };
        rows.push(("all", [0, 1, 2].map(total)));
        let cells = |(name, shares): (&str, [Share; 3])| {
            [name.to_owned()].into_iter().chain(shares.map(|it| it.to_string())).collect()
        };
        let headings = ["repository", "clean merges flagged", "renames found", "new parameters found"];
        writeln!(f, "{}", Table::new(&headings, rows.into_iter().map(cells)))?;
        for Repository { name, flagged, missed, incomplete, .. } in &self.repositories {
            flagged.iter().try_for_each(|(merge, row)| writeln!(f, "flagged: {name} {merge}: {row}"))?;
            missed.iter().try_for_each(|miss| writeln!(f, "missed: {name}: {miss}"))?;
            incomplete.iter().try_for_each(|merge| writeln!(f, "incomplete: {name} {merge}"))?;
        }
        Ok(())
    }
}
