//! The HTML report: one file, with no scripts and nothing to fetch.

use clap::ValueEnum;

use super::{notes, tables};
use crate::chart::{self, LineChart, PALETTE, Scale, Series, escape};
use crate::compare::accounting::Category;
use crate::compare::analysis::{Analysis, Cost, Measure};
use crate::compare::journal::Run;
use crate::output::{Table, grouped, name_of};

/// Warm for the three inter-agent categories, grey for the two that any arm has.
const CATEGORY_COLOURS: [&str; 5] = ["#b2401a", "#e69f00", "#f0e442", "#b8c2cc", "#5c6670"];

pub fn page(run: &Run, analysis: &Analysis) -> String {
    let notes: String =
        notes(run).iter().map(|note| format!("<p class=\"note\">{}</p>", escape(note))).collect();
    let tasks: String =
        analysis.costs.chunk_by(|a, b| a.task == b.task).map(|costs| section(analysis, costs)).collect();
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
         <title>Token benchmark {id}</title><style>{}</style>\n\
         <h1>Token benchmark</h1><p>Run {id}, seed {}. Inter-agent tokens are content transfer, mechanism overhead and \
         coordination instructions. A saving is the median over paired trials, and none is given for an arm that \
         succeeds less than its baseline.</p>{notes}\n{tasks}</html>\n",
        include_str!("report.css"),
        run.plan.seed,
        id = escape(&run.id),
    )
}

fn section(analysis: &Analysis, costs: &[Cost]) -> String {
    let task = costs[0].task;
    let charts = [Measure::InterAgent, Measure::Total].map(|measure| growth_chart(costs, measure));
    let mut html =
        format!("<h2>{}</h2>\n{}", name_of(&task), chart::picture("Tokens against agents", &charts));
    html += &format!("<h3>Where the tokens go</h3>{}\n", stacked_bars(costs));
    html += &folded("Mean tokens in a trial", &[tables::costs(costs)], false);
    for &measure in Measure::value_variants() {
        let tables = [tables::trends(analysis, task, measure), tables::savings(analysis, task, measure)];
        html += &folded(
            &format!("Saving in {} tokens", name_of(&measure)),
            &tables,
            measure == Measure::InterAgent,
        );
    }
    html
}

fn growth_chart(costs: &[Cost], measure: Measure) -> LineChart {
    let mut costs: Vec<&Cost> = costs.iter().filter(|cost| measure.of(&cost.usage) > 0).collect();
    costs.sort_by_key(|cost| cost.arm);
    let series = |costs: &[&Cost]| {
        let arm = costs[0].arm;
        let caveat = if costs.iter().all(|cost| cost.successes == cost.trials) { "" } else { " (fails)" };
        let points =
            costs.iter().map(|cost| (cost.agents.into(), cost.mean(measure.of(&cost.usage)))).collect();
        Series { name: name_of(&arm) + caveat, colour: PALETTE[arm as usize], points }
    };
    LineChart {
        title: format!("Mean {} tokens", name_of(&measure)),
        x_label: "agents",
        y_label: "",
        y_scale: Scale::Logarithmic,
        series: costs.chunk_by(|a, b| a.arm == b.arm).map(series).collect(),
    }
}

/// A group of bars for each size, each group to its own scale.
fn stacked_bars(costs: &[Cost]) -> String {
    let categories = || {
        Category::ALL
            .into_iter()
            .zip(CATEGORY_COLOURS)
            .map(|(c, colour)| (c, name_of(&c).replace('_', " "), colour))
    };
    let legend: String = categories()
        .map(|(_, name, colour)| format!("<span><i style=\"background:{colour}\"></i>{name}</span>"))
        .collect();
    let mut html = format!("<p class=\"legend\">{legend}</p><div class=\"groups\">");
    for group in costs.chunk_by(|a, b| a.agents == b.agents) {
        let longest = group.iter().map(|cost| cost.mean_total_tokens).fold(1.0, f64::max);
        let agents = group[0].agents;
        html += &format!("<div class=\"bars\"><h4>{agents} agent{}</h4>", if agents == 1 { "" } else { "s" });
        for cost in group {
            let segment = |(category, name, colour): (Category, String, &str)| {
                let tokens = cost.mean(cost.usage.categories.get(category));
                let width = 100.0 * tokens / longest;
                format!(
                    "<i style=\"width:{width:.2}%;background:{colour}\" title=\"{name}: {}\"></i>",
                    grouped(tokens)
                )
            };
            html += &format!(
                "<span>{}</span><div>{}</div><span class=\"number\">{}</span><span class=\"number{}\">{}/{} passed</span>",
                name_of(&cost.arm),
                categories().map(segment).collect::<String>(),
                grouped(cost.mean_total_tokens),
                if cost.successes < cost.trials { " failed" } else { "" },
                cost.successes,
                cost.trials,
            );
        }
        html += "</div>\n";
    }
    html + "</div>"
}

fn folded(title: &str, tables: &[Table], is_open: bool) -> String {
    let content: String = tables.iter().filter(|table| !table.rows.is_empty()).map(table).collect();
    if content.is_empty() {
        return content;
    }
    format!("<details{}><summary>{title}</summary>{content}</details>\n", if is_open { " open" } else { "" })
}

fn table(table: &Table) -> String {
    let row = |tag: &str, cells: Vec<&str>| {
        let cells = cells.into_iter().zip(&table.columns).map(|(cell, column)| {
            format!(
                "<{tag}{}>{}</{tag}>",
                if column.is_numeric { " class=\"number\"" } else { "" },
                escape(cell)
            )
        });
        format!("<tr>{}</tr>\n", cells.collect::<String>())
    };
    let head = row("th", table.columns.iter().map(|column| column.heading.as_str()).collect());
    let body: String =
        table.rows.iter().map(|cells| row("td", cells.iter().map(String::as_str).collect())).collect();
    format!("<table>{head}{body}</table>")
}
