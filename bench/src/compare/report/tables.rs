//! The tables that the terminal and the HTML report share.

use crate::compare::accounting::Category;
use crate::compare::analysis::{Analysis, Cost, Finding, Measure, Saving, Trend};
use crate::compare::task::Kind;
use crate::output::{Table, grouped, name_of, or_dash};

pub fn costs(costs: &[Cost]) -> Table {
    let row = |cost: &Cost| {
        let usage = cost.usage;
        let categories = Category::ALL.map(|category| usage.categories.get(category));
        let sums = categories.into_iter().chain([usage.input, usage.output, usage.cached, usage.truncated]);
        let labels =
            [cost.agents.to_string(), name_of(&cost.arm), format!("{}/{}", cost.successes, cost.trials)];
        labels.into_iter().chain(sums.map(|sum| grouped(cost.mean(sum)))).collect()
    };
    let headings = [
        ">agents",
        "arm",
        ">success",
        ">content",
        ">mechanism",
        ">coordination",
        ">task",
        ">identity",
        ">input",
        ">output",
        ">cached",
        ">truncated",
    ];
    Table::new(&headings, costs.iter().map(row))
}

pub fn savings(analysis: &Analysis, task: Kind, measure: Measure) -> Table {
    let row = |saving: &Saving| {
        let figures = match &saving.finding {
            Finding::Measured(paired) => paired.cells(),
            Finding::Withheld { verdict } => ["-", "-", "-", "-", verdict].map(str::to_owned),
        };
        let success = format!("{}/{} vs {}/{1}", saving.successes, saving.trials, saving.baseline_successes);
        let labels = [saving.agents.to_string(), name_of(&saving.arm), name_of(&saving.baseline), success];
        labels.into_iter().chain(figures).collect()
    };
    let mut savings: Vec<_> =
        analysis.savings.iter().filter(|s| (s.task, s.measure) == (task, measure)).collect();
    savings.sort_by_key(|saving| (saving.baseline, saving.arm));
    let headings = [
        ">agents",
        "arm",
        "against",
        ">success",
        ">saving",
        ">95% interval",
        ">Wilcoxon p",
        ">TOST p",
        "verdict",
    ];
    Table::new(&headings, savings.into_iter().map(row))
}

pub fn trends(analysis: &Analysis, task: Kind, measure: Measure) -> Table {
    let row = |trend: &Trend| {
        let wins: Vec<_> = trend
            .wins_from
            .iter()
            .map(|(arm, agents)| format!("{} from {agents} agents", name_of(arm)))
            .collect();
        let growth = or_dash(trend.growth_exponent, |exponent| format!("N^{exponent:.2}"));
        vec![name_of(&trend.arm), growth, or_dash((!wins.is_empty()).then_some(wins), |wins| wins.join(", "))]
    };
    let has_news = |trend: &&Trend| trend.growth_exponent.is_some() || !trend.wins_from.is_empty();
    let trends = analysis
        .trends
        .iter()
        .filter(|trend| (trend.task, trend.measure) == (task, measure))
        .filter(has_news);
    Table::new(&["arm", ">growth from 20 agents", "beats"], trends.map(row))
}
