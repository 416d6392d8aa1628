//! One conflict with both sides' lines, as `conflicts A B` prints it.

use super::summary::place;
use crate::{
    advice::words::{branches::code, report},
    base::text::{counted, one_line},
    cli::output::{BOLD, DIM, GREEN, RED, YELLOW, joined, paint},
    forecast::{Checked, Detail, Finding, Forecast, excerpt},
};

const MOST_LINES_OF_A_SIDE: usize = 40;

pub(super) fn text(forecast: &Forecast, finding: &Finding) -> Checked<String> {
    let colour = if finding.conflict().is_some() { RED } else { YELLOW };
    let heading = format!("{}  {}", paint(BOLD, place(finding)), paint(colour, finding.kind_name()));
    let [ours, theirs] = match &finding.detail {
        Detail::Use(broken) => {
            let definition =
                [line(false, &broken.old)].into_iter().chain(broken.new.iter().map(|it| line(true, it)));
            [vec![line(true, &broken.text)], definition.collect()]
        }
        _ => [changed_lines(forecast, finding, 0)?, changed_lines(forecast, finding, 1)?],
    };
    let sides = [side(&finding.ours.name, &ours), side(&finding.theirs.name, &theirs)];
    Ok(joined([heading, format!("  {}", report::describe(finding))].into_iter().chain(sides), "\n"))
}

/// A side's lines where the two meet. Ours is side 0.
fn changed_lines(forecast: &Forecast, finding: &Finding, side: usize) -> Checked<Vec<String>> {
    let rows = excerpt(forecast, &[finding], side)?.into_iter().filter(|row| !row.rank.is_elsewhere);
    let mut lines = Vec::from_iter(rows.map(|row| line(row.is_added, &row.text)));
    if lines.len() > MOST_LINES_OF_A_SIDE {
        let more = counted((lines.len() - MOST_LINES_OF_A_SIDE) as u64, "more line");
        lines.splice(MOST_LINES_OF_A_SIDE.., [format!("    {}", paint(DIM, more))]);
    }
    Ok(lines)
}

fn side(name: &str, lines: &[String]) -> String {
    if lines.is_empty() {
        String::new()
    } else {
        format!("  {}\n{}", paint(BOLD, one_line(name)), lines.join("\n"))
    }
}

fn line(is_added: bool, text: &str) -> String {
    let (colour, sign) = if is_added { (GREEN, '+') } else { (RED, '-') };
    format!("    {}", paint(colour, format!("{sign}{}", code(text))))
}
