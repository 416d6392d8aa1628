//! `check`

mod culprit;
mod report;
mod trial;
mod user_command;

use clap::{Args, ValueEnum};

use self::report::Report;
use super::{
    branches,
    context::Context,
    failure::{Failure, Outcome},
    output,
};
use crate::{
    advice::words::report::{missing_default, omissions},
    forecast::{Branch, Comparison, Finding, Forecast, Kind, Question, compare},
    git::Freshness,
    library::branch_table::mended_on_disk,
};

#[derive(Args)]
pub(super) struct CheckArgs {
    /// Branches or commits, in the order in which they would land [default: this worktree]
    #[arg(value_name = "REVISION")]
    revisions: Vec<String>,
    /// Also merge them in a scratch clone and run this shell command there, which runs their code
    #[arg(long, value_name = "COMMAND", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    run: Option<String>,
    /// Print sentences, or annotations for GitHub Actions
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Github,
}

pub(super) fn run(context: &Context, args: &CheckArgs) -> Outcome {
    let mut report = Report::default();
    match fill(&mut report, context, args) {
        Err(Failure::Usage(reason) | Failure::Failed(reason)) => report.omissions.push(reason),
        outcome => outcome?,
    }
    let shown = match args.format {
        _ if context.json => output::print_json(&report.as_json()),
        Format::Github => output::print(report.annotations()),
        Format::Text if report.revisions.is_empty() => Ok(()),
        Format::Text => output::print(report.text()),
    };
    // The exit code counts even if nobody is reading.
    if report.has_fault() {
        report.omissions.iter().for_each(|omission| output::notice(omission));
        Err(Failure::Reported)
    } else if report.omissions.is_empty() {
        shown
    } else {
        Err(Failure::Usage(report.omissions.join(" ")))
    }
}

fn fill(report: &mut Report, context: &Context, args: &CheckArgs) -> Outcome {
    let forecast = branches::forecast_here(context)?;
    if !forecast.repo.shallow_commits().is_empty() {
        return Err(Failure::Usage(branches::shallow_clone()));
    }
    let revisions = match forecast.own_branch(&forecast.repo.git)? {
        Some(here) if args.revisions.is_empty() => vec![here],
        None if args.revisions.is_empty() && forecast.repo.git.head_commit().is_none() => {
            return Err(Failure::Usage("HEAD has no commit to check yet: commit, or name a revision".into()));
        }
        None if args.revisions.is_empty() => branches::named(&forecast, &["HEAD".to_owned()])?,
        _ => branches::named(&forecast, &args.revisions)?,
    };
    let target = target(&forecast, &revisions)?;
    report.revisions = revisions.iter().map(|revision| revision.name.clone()).collect();
    report.target = target.name.clone();
    compare_all(report, &forecast, &revisions);
    if let Some(command) = &args.run {
        report.run = Some(trial::run(&forecast, target, &revisions, command)?);
    }
    Ok(())
}

/// Where the work would land. Without a default branch that is the main worktree's, which cannot be checked
/// against itself.
fn target<'a>(forecast: &'a Forecast, revisions: &[Branch]) -> Outcome<&'a Branch> {
    let next_step = format!("run `git fetch {}`", branches::FETCH_EVERYTHING);
    if let Some(sentence) = missing_default(forecast) {
        return Err(Failure::Usage(format!("{sentence}: correct it, or {next_step}")));
    }
    let is_another_branch =
        |trunk: &Branch| !trunk.is_detached && revisions.iter().all(|it| it.name != trunk.name);
    forecast.trunk().filter(|trunk| forecast.default_branch().is_some() || is_another_branch(trunk)).ok_or_else(|| {
        Failure::Usage(format!(
            "this clone has no default branch to check against: set default_branch in .stigmergy.toml, or {next_step}"
        ))
    })
}

/// Compares each revision with the default branch, and with each one before it.
fn compare_all(report: &mut Report, forecast: &Forecast, revisions: &[Branch]) {
    let question = Question { counts_landed_work: true, ..Question::new(&Kind::ALL, Freshness::Exact) };
    let (mut found, progress) = (Comparison::default(), branches::progress("Checking"));
    forecast.incomplete().iter().for_each(|reason| found.admit(reason.clone()));
    for (position, revision) in revisions.iter().enumerate() {
        progress(position, revisions.len());
        // What is uncommitted in the default branch's worktree is not in a revision's way.
        let trunks = forecast.trunks().map(|trunk| forecast.snapshot(trunk).committed());
        let earlier = revisions[..position].iter().filter(|it| !it.is_trunk && !revision.is_trunk);
        for theirs in trunks.chain(earlier.map(|earlier| forecast.snapshot(earlier))) {
            let on_disk = compare(&forecast.snapshot(revision), &theirs, &question);
            let mut mended = mended_on_disk(forecast, revision, &theirs, &on_disk);
            report.mended_on_disk.extend(mended.findings.drain(..).map(Finding::into_reported));
            found.append(on_disk);
            found.append(mended);
            found.unless_incomplete(branches::add_merge_notes(
                forecast,
                [revision, theirs.branch],
                &mut report.merge_notes,
            ));
        }
    }
    report.omissions = omissions(&found.incomplete);
    report.findings = found.findings.into_iter().map(Finding::into_reported).collect();
}
