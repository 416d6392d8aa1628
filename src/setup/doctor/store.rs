//! Checks the store without creating or changing it.

use std::path::Path;

use crate::{
    base::{
        error::{Error, Result},
        text::{counted, excerpt, shell_word},
    },
    library::{OVERRIDDEN_TOKEN, OpenOptions},
    project::{
        location,
        location::{Location, Locator},
    },
    setup::{
        Level, Project, SetupFinding, files,
        store::{passed_over, strays},
    },
    store::engine::{READ_ONLY, find_damage},
};

pub(super) fn check(project: &Project, options: &OpenOptions) -> Vec<SetupFinding> {
    let location = match project.locator.locate() {
        Ok(location) => location,
        Err(error) => return vec![failed(error)],
    };
    let mut findings = vec![health(project, options, &location).unwrap_or_else(failed)];
    if (Locator { given: None, ..project.locator.clone() }).locate().is_ok_and(|shared| shared != location) {
        findings.push(SetupFinding::warning(
            "store",
            "--db or STIGMERGY_DB_PATH names this store, but clients that start without them use another",
            "run `stigmergy-mcp init` in the same way, which saves the choice",
        ));
    } else {
        findings.extend(left_behind(project, options, &location));
    }
    if options.overrides_saved_token(&project.locator, &location) {
        let fix = "unset the variable, or run `stigmergy-mcp init` to save it";
        findings.push(SetupFinding::warning("store", OVERRIDDEN_TOKEN, fix));
    }
    if location.is_shared() && findings[0].level != Level::Fault {
        findings.push(super::shared::time_a_hook(project, options));
    }
    findings.extend(super::shared::unpublished(project, &location));
    findings.extend(super::shared::plain_text(&location));
    findings.extend(strays(project, &location));
    if let Location::File(path) = &location {
        let orphan = location::companion(path, location::ORPHAN_SUFFIX);
        let message = format!("{} is the log of a store that has gone", orphan.display());
        findings.extend(
            orphan.exists().then(|| SetupFinding::warning("store", message, location::ORPHAN_ADVICE)),
        );
    }
    findings
}

/// The clone's own file, if it still holds notes although `init` has chosen another store.
fn left_behind(project: &Project, options: &OpenOptions, in_use: &Location) -> Option<SetupFinding> {
    let path = project.git()?.own_dir().join(location::DEFAULT_FILE);
    let is_in_use = matches!(in_use, Location::File(used) if files::real(used) == files::real(&path));
    let mut options = options.clone();
    options.database.create = false;
    let open = || options.open_at(Location::File(path.clone()), project.locator.workspace.clone()).ok();
    let store = (path.is_file() && !is_in_use).then(open)??;
    (store.engine.summary().ok()?.traces() > 0).then(|| passed_over(project, &path))
}

fn health(project: &Project, options: &OpenOptions, location: &Location) -> Result<SetupFinding> {
    if let Location::File(path) = location {
        project.git().map_or(Ok(()), |git| location::vet(git, path))?;
        if !path.exists() {
            let message = format!("{} does not exist, so hooks do nothing", path.display());
            return Ok(SetupFinding::fault("store", message, "run `stigmergy-mcp init`"));
        }
        if let Some(damage) = find_damage(path, &options.database)? {
            let message = format!("{} is damaged ({})", path.display(), excerpt(&damage, 120));
            return Ok(SetupFinding::fault("store", message, how_to_salvage(path)));
        }
    }
    let mut options = options.clone();
    options.database.create = false;
    options.use_saved_token(&project.locator, location);
    let store = options.open_at(location.clone(), project.locator.workspace.clone())?;
    let limit = match store.engine.try_writing() {
        Err(error) if error.message() == READ_ONLY => {
            ". The token is read-only, so agents here get warnings and leave nothing"
        }
        tried => tried.map(|()| "")?,
    };
    let summary = store.engine.summary()?;
    let (traces, claims) = (counted(summary.traces(), "note"), counted(summary.claims.len() as u64, "claim"));
    Ok(SetupFinding::ok(
        "store",
        format!("{} is sound, with {traces} and {claims}{limit}", store.engine.describe()),
    ))
}

/// Importing the file reads past damage, where an export stops at the first.
fn how_to_salvage(path: &Path) -> String {
    let names =
        |round: String| [".saved", ".damaged"].map(|it| location::companion(path, &format!("{it}{round}")));
    let mut rounds =
        std::iter::once(String::new()).chain((2..).map(|round: u32| round.to_string())).map(names);
    // An earlier rescue's files must be neither merged nor overwritten.
    let unused = rounds.find(|names| !names.iter().any(|name| name.exists())).unwrap_or_default();
    let (file, [saved, aside]) = (shell_word(path), unused.map(shell_word));
    format!(
        "stop the agents; save what is readable with `stigmergy-mcp import {file} --db {saved}`; even if that fails, \
         set the file aside with `mv {file} {aside}`; then run `stigmergy-mcp import {saved} --db {file}`, and \
         create any tokens again before you serve over HTTP"
    )
}

fn failed(error: Error) -> SetupFinding {
    SetupFinding::fault("store", error.message(), error.hint().unwrap_or("run `stigmergy-mcp init`"))
}
