//! `status`

use serde_json::{Map, Value, json};

use super::{
    conflicts,
    context::{Context, unmade_file},
    failure::Outcome,
    output,
    output::{BOLD, paint},
    table,
};
use crate::{
    base::text::one_line,
    forecast::report::Work,
    notes::{query::Gradient, trace::Trace},
    project::PathStart,
    store::engine::StoreSummary,
};

pub(super) fn run(context: &Context) -> Outcome {
    let store = context.store_to_read()?;
    let unmade = unmade_file(&context.nearest_locator(PathStart::Directory)?)?;
    let place = unmade.as_ref().map_or_else(|| store.engine.describe(), |path| path.display().to_string());
    if unmade.is_some() {
        output::notice("there is no store yet. `stigmergy-mcp init` makes one, and so does the first note.");
    }
    let summary = store.engine.summary()?;
    let strongest = store.gradient(&Gradient::new("."))?;
    let works = conflicts::all_work(&store);
    let by_type: Map<String, Value> =
        summary.by_type.iter().map(|(kind, count)| (kind.to_string(), json!(count))).collect();
    let mut as_json = json!({
        "store": place,
        "traces": summary.traces(),
        "by_type": by_type,
        "faded": summary.faded,
        "claims": summary.claims,
        "lines": Vec::from_iter(works.iter().map(conflicts::line_as_json)),
    });
    if let Some(project) = store.engine.project() {
        as_json["project"] = project.into();
    }
    context.show(&as_json, || text(&place, store.engine.project(), &summary, &works, &strongest))
}

fn text(
    place: &str,
    project: Option<&str>,
    summary: &StoreSummary,
    works: &[Work],
    strongest: &[Trace],
) -> String {
    let label = |name: &str| paint(BOLD, format!("{name:<8}"));
    let by_type: Vec<String> =
        summary.by_type.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    let faded = if summary.faded > 0 { format!("; {} faded", summary.faded) } else { String::new() };
    let mut lines = vec![
        format!("{} {}", label("Store"), one_line(place)),
        format!("{} {} ({}{faded})", label("Traces"), summary.traces(), by_type.join(", ")),
        format!("{} {}", label("Claims"), summary.claims.len()),
    ];
    if let Some(project) = project {
        lines.insert(1, format!("{} {}", label("Project"), one_line(project)));
    }
    if !works.is_empty() {
        lines.push(format!("\n{}\n{}", paint(BOLD, "At work"), conflicts::work_table(works, summary.now)));
    }
    if !summary.claims.is_empty() {
        lines.push(format!("\n{}\n{}", paint(BOLD, "Claimed"), table::claims(&summary.claims, summary.now)));
    }
    if !strongest.is_empty() {
        lines.push(format!("\n{}\n{}", paint(BOLD, "Strongest"), table::traces(strongest, summary.now)));
    }
    lines.join("\n")
}
