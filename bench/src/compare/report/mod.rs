//! A run's results as terminal tables, JSON, CSV and HTML.

mod html;
mod tables;

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::accounting::Category;
use super::analysis::{Analysis, Measure, analyse};
use super::arm::Arm;
use super::journal::Run;
use super::provider::ProviderName;
use crate::output::{self, name_of};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Formats {
    /// Which tokens the terminal's savings are about; JSON and HTML have all three
    #[arg(long, default_value = "inter-agent")]
    measure: Measure,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Write a row for each arm of each trial
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write a self-contained report with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Formats {
    pub fn present(&self, run: &Run) -> Result<()> {
        let analysis = analyse(&run.outcomes, run.plan.seed);
        // A mistyped path must not hide the results, nor a closed pipe stop the files.
        let saved = self.save(run, &analysis);
        let printed = self.print(run, &analysis);
        saved.with_context(|| format!("the run is kept, and `show {}` can export it again", run.id))?;
        printed
    }

    fn save(&self, run: &Run, analysis: &Analysis) -> Result<()> {
        if let Some(path) = &self.csv {
            output::save(path, &csv(run)?)?;
        }
        if let Some(path) = &self.html {
            output::save(path, &html::page(run, analysis))?;
        }
        Ok(())
    }

    fn print(&self, run: &Run, analysis: &Analysis) -> Result<()> {
        if !self.json {
            return output::print(&terminal(run, analysis, self.measure));
        }
        let mut report = heading(run);
        report["costs"] = json!(analysis.costs);
        report["savings"] = json!(analysis.savings);
        report["trends"] = json!(analysis.trends);
        report["outcomes"] = json!(run.outcomes);
        output::print_json(&report)
    }
}

pub fn heading(run: &Run) -> Value {
    json!({
        "id": run.id,
        "notes": notes(run),
        "plan": run.plan,
        "finished": run.outcomes.len(),
        "planned": run.plan.attempts().len(),
        "tokens_spent": run.spent,
    })
}

/// What a reader must know before trusting the figures.
fn notes(run: &Run) -> Vec<String> {
    let plan = &run.plan;
    let mut notes = vec![match (plan.provider, &plan.model) {
        (ProviderName::Mock, _) | (_, None) => format!(
            "Mock agents, with about {} tokens of work and a {}-token note each, counted in o200k with a perfect \
             cache. These figures are the mechanism's cost, not a model's behaviour.",
            plan.work_tokens, plan.note_tokens
        ),
        (provider, Some(model)) => format!(
            "{model} through {}. Totals are the provider's, shared among the categories in proportion to o200k counts.",
            name_of(&provider)
        ),
    }];
    let (finished, planned) = (run.outcomes.len(), plan.attempts().len());
    if finished < planned {
        notes.push(format!(
            "Unfinished: {finished} of {planned} attempts. Go on with `compare --resume {}`.",
            run.id
        ));
    }
    let overflowed: usize = run.outcomes.iter().map(|outcome| outcome.steps_overflowed).sum();
    if overflowed > 0 {
        notes.push(format!("Steps that outgrew the model's context: {overflowed}."));
    }
    let cut_off = run.outcomes.iter().filter(|outcome| outcome.usage.truncated > 0).count();
    if cut_off > 0 {
        notes.push(format!(
            "Attempts with a reply that was cut off: {cut_off}. Raise --max-output-tokens above {}.",
            plan.max_output_tokens
        ));
    }
    notes
}

fn terminal(run: &Run, analysis: &Analysis, measure: Measure) -> String {
    let mut text = format!("Run {}\n{}\n", run.id, notes(run).join("\n"));
    for costs in analysis.costs.chunk_by(|a, b| a.task == b.task) {
        let (task, tokens) = (costs[0].task, name_of(&measure));
        for (title, table) in [
            ("mean tokens in a trial".to_owned(), tables::costs(costs)),
            (format!("saving in {tokens} tokens"), tables::savings(analysis, task, measure)),
            (format!("trend in {tokens} tokens"), tables::trends(analysis, task, measure)),
        ] {
            if !table.rows.is_empty() {
                text += &format!("\n{}: {title}\n{table}", name_of(&task));
            }
        }
    }
    if measure == Measure::InterAgent && analysis.savings.iter().any(|saving| saving.baseline == Arm::Single)
    {
        text += "\nA single agent has no inter-agent tokens. For savings against it, add `--measure total`.";
    }
    text
}

fn csv(run: &Run) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let facts = "provider,task,agents,arm,trial,success,steps_passed,steps_overflowed";
    let counts = "calls,input,output,cached,truncated,inter_agent";
    let categories = Category::ALL.map(|category| name_of(&category));
    writer.write_record(
        facts.split(',').chain(counts.split(',')).chain(categories.iter().map(String::as_str)),
    )?;
    for outcome in &run.outcomes {
        let (attempt, usage) = (outcome.attempt, outcome.usage);
        writer.serialize((
            (run.plan.provider, attempt.task, attempt.agents, attempt.arm, attempt.trial),
            (outcome.success, outcome.steps_passed, outcome.steps_overflowed),
            [
                usage.calls,
                usage.input,
                usage.output,
                usage.cached,
                usage.truncated,
                usage.categories.inter_agent(),
            ],
            Category::ALL.map(|category| usage.categories.get(category)),
        ))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}
