//! `conflicts`

use std::{collections::BTreeSet, time::SystemTime};

use anstyle::Style;
use serde_json::{Value, json};

use super::{
    context::Context,
    failure::{Failure, Outcome},
    output,
    output::{BOLD, DIM, GREEN, RED, YELLOW, paint},
    table,
};
use crate::{
    advice::words::lines::{
        code, {self as words},
    },
    base::{
        error::Error,
        text::{excerpt, one_line},
        time,
        time::Millis,
    },
    forecast::{
        lines::{Lines, Overview},
        merge::{Kind, Part},
        report::{BrokenUse, Finding, Incomplete, Work},
    },
    library::TraceStore,
    project::{PathStart, config, config::Config},
};

/// Of branches without a worktree. `conflicts` lists them all.
const MOST_IN_STATUS: usize = 10;

pub(super) fn run(context: &Context, branches: &[String]) -> Outcome {
    let locator = context.locator(PathStart::Directory)?;
    let git = locator.workspace.git().ok_or_else(|| {
        Error::invalid("this folder is not in a git repository").with_hint("change to one of its worktrees")
    })?;
    let short = |name: &String| {
        ["refs/heads/", "refs/remotes/"]
            .iter()
            .find_map(|it| name.strip_prefix(it))
            .unwrap_or(name)
            .to_owned()
    };
    let chosen: Vec<String> = branches.iter().map(short).collect::<BTreeSet<_>>().into_iter().collect();
    let now = time::from_system(SystemTime::now());
    // Exit code 1 means a conflict, so having no forecast is told apart from that.
    let no_forecast = |gap: Incomplete| Failure::Usage(words::gap(&gap));
    let mut lines = Lines::for_person(git, Config::of(git)?, now, &chosen).map_err(no_forecast)?;
    // A store only adds other machines' work and what agents say of theirs, so the forecast goes on without one.
    let store = context.store_to_read();
    match &store {
        Ok(store) => store.add_far_lines(&mut lines),
        Err(_) if locator.locate().is_ok_and(|store| store.is_shared()) => {
            lines.note_gap(Incomplete::StoreUnread)
        }
        Err(_) => {}
    }
    if let Some(unknown) = chosen.iter().find(|name| lines.line(name).is_none()) {
        let message = format!("no branch or worktree is called {}", excerpt(unknown, 100));
        return Err(Error::invalid(message)
            .with_hint("run `stigmergy-mcp conflicts` for their names")
            .into());
    }
    if let Some(name) = lines.missing_default() {
        output::notice(&format!(
            "default_branch in {} is {}, which does not exist",
            config::FILE_NAME,
            one_line(name)
        ));
    }

    let bar = output::progress("Comparing lines of work", Some(1));
    let mut overview =
        lines.overview(&|done, steps| bar.update(|it| (it.set_len(steps as u64), it.set_pos(done as u64)).1));
    drop(bar);
    let store = store.ok().filter(|_| !lines.gaps().contains(&Incomplete::StoreUnread));
    let team = store.map(|store| store.team(lines.config().read_plans)).unwrap_or_default();
    overview.lines.iter_mut().for_each(|work| work.by.introduce(&team));
    let omissions = words::omissions(&lines.gaps(), overview.unpaired, " Name two to compare them.");
    omissions.iter().for_each(|omission| output::notice(omission));
    context.show(&as_json(&overview, &omissions), || {
        text(&overview, chosen.len() > 1, omissions.is_empty(), now)
    })?;
    if !overview.conflicts.is_empty() || !overview.uses.is_empty() {
        return Err(Failure::Reported);
    }
    if lines.gaps().contains(&Incomplete::StoreUnread) {
        return Err(Failure::Usage(
            "only this machine's work was compared, so there may be a conflict".into(),
        ));
    }
    Ok(())
}

/// Who is at work on what, for `status`. Outside git nobody is.
pub(super) fn all_work(store: &TraceStore) -> Vec<Work> {
    let Some(git) = store.workspace().git() else { return Vec::new() };
    let config = Config::of(git).inspect_err(|error| output::notice(&error.to_string())).unwrap_or_default();
    let (team, now) = (store.team(config.read_plans), time::from_system(SystemTime::now()));
    let (mut works, gaps) = match Lines::for_person(git, config, now, &[]) {
        Ok(mut lines) => {
            store.add_far_lines(&mut lines);
            (lines.all_work(MOST_IN_STATUS), lines.gaps())
        }
        Err(gap) => (Vec::new(), vec![gap]),
    };
    gaps.first().inspect(|gap| output::notice(&words::gap(gap)));
    works.iter_mut().for_each(|work| work.by.introduce(&team));
    works
}

pub(super) fn line_as_json(work: &Work) -> Value {
    let worktree = work.by.worktree.as_ref().map(|root| root.to_string_lossy());
    let files: BTreeSet<&String> = work.files.iter().collect();
    let mut line =
        json!({ "name": work.by.name, "worktree": worktree, "intent": work.by.intent, "files": files });
    if let Some(machine) = &work.by.machine {
        line["machine"] = json!(machine);
    }
    line
}

fn as_json(overview: &Overview, omissions: &[String]) -> Value {
    let conflict = |(name, Finding { with, path, conflict, .. }): &(String, Finding)| {
        json!({
            "path": path,
            "between": [name, with.name],
            "kind": conflict.kind.name(),
            "from": conflict.span.map(|span| span.from),
            "to": conflict.span.map(|span| span.to),
        })
    };
    let mut result = json!({
        "lines": overview.lines.iter().map(line_as_json).collect::<Vec<_>>(),
        "conflicts": overview.conflicts.iter().map(conflict).chain(overview.uses.iter().map(use_as_json)).collect::<Vec<_>>(),
        "order": overview.order,
    });
    if !omissions.is_empty() {
        result["incomplete"] = json!(omissions);
    }
    result
}

fn text(overview: &Overview, shows_code: bool, is_complete: bool, now: Millis) -> String {
    let Overview { lines, conflicts, repeats, uses, order, .. } = overview;
    let section = |title: &str, body: String| format!("{}\n{body}", paint(BOLD, title));
    let mut sections = Vec::new();
    if !lines.is_empty() {
        sections.push(section("Lines of work", work_table(lines, now)));
    }
    sections.push(match conflicts.len() + uses.len() {
        0 if !is_complete => "No conflicts among what could be compared.".to_owned(),
        0 if lines.is_empty() => "No conflicts: no worktree or recent branch holds changes.".to_owned(),
        0 => paint(GREEN, "No conflicts."),
        _ if shows_code => conflicts
            .iter()
            .map(both_sides)
            .chain(uses.iter().map(use_and_definition))
            .collect::<Vec<_>>()
            .join("\n\n"),
        _ => {
            let rows = conflicts.iter().map(conflict_row).chain(uses.iter().map(use_row));
            let hint = paint(DIM, "For both sides' lines: stigmergy-mcp conflicts BRANCH BRANCH");
            section("Conflicts", format!("{}\n{hint}", table::aligned(rows)))
        }
    });
    if !repeats.is_empty() {
        let repeats = BTreeSet::from_iter(repeats);
        let rows = repeats.into_iter().map(|([one, other], path)| {
            vec![(BOLD, one_line(one)), (BOLD, one_line(other)), (Style::new(), one_line(path))]
        });
        sections.push(section("The same changes also conflict between", table::aligned(rows)));
    }
    if order.len() > 1 {
        sections.push(section("Merge order", one_line(&order.join(", "))));
    }
    sections.join("\n\n")
}

pub(super) fn work_table(works: &[Work], now: Millis) -> String {
    table::aligned(works.iter().map(|Work { by, files }| {
        let state = if by.is_committed { "committed" } else { "uncommitted" };
        let agent = if by.has_agent { ", agent active" } else { "" };
        let machine =
            by.machine.as_ref().map_or_else(String::new, |host| format!(" on {}", excerpt(host, 30)));
        let files = match &files[..] {
            [only] => excerpt(only, 60),
            [first, rest @ ..] => format!("{} +{}", excerpt(first, 60), rest.len()),
            [] => String::new(),
        };
        vec![
            (BOLD, one_line(&by.name)),
            (DIM, format!("{state} {}{machine}{agent}", time::ago(now - by.changed_at))),
            (Style::new(), files),
            (Style::new(), excerpt(by.intent.as_deref().unwrap_or_default(), 100)),
        ]
    }))
}

fn place(finding: &Finding) -> String {
    let lines = finding.conflict.span.map_or_else(String::new, |span| format!(":{}", words::span(span)));
    one_line(&finding.path) + &lines
}

fn conflict_row((name, finding): &(String, Finding)) -> Vec<(Style, String)> {
    let within =
        finding.conflict.within.as_ref().map_or_else(String::new, |it| format!("in {}", excerpt(it, 60)));
    vec![
        (BOLD, one_line(name)),
        (BOLD, one_line(&finding.with.name)),
        (if finding.is_quiet { YELLOW } else { RED }, finding.conflict.kind.name().to_owned()),
        (Style::new(), place(finding)),
        (DIM, if finding.is_quiet { "quiet".to_owned() } else { within }),
    ]
}

fn both_sides((name, finding): &(String, Finding)) -> String {
    let conflict = &finding.conflict;
    let side = |name: &str, part: &Part, is_deleted: bool, path: &str| {
        let mut lines = vec![format!("  {}", paint(BOLD, one_line(name)))];
        match conflict.kind {
            _ if is_deleted => lines.push("    deletes the file".to_owned()),
            Kind::FolderMoved if path == finding.path => lines.push("    adds the file".to_owned()),
            Kind::FolderMoved => {
                lines.push(format!("    moves its folder, so it belongs at {}", one_line(path)))
            }
            Kind::TheyAddFile | Kind::TheyAddFolder => lines.push(format!("    adds {}", one_line(path))),
            Kind::BothMoved => lines.push(format!("    moves the file to {}", one_line(path))),
            _ if part.rows.is_empty() => lines.push("    changes the file as a whole".to_owned()),
            _ => lines.extend(part.rows.iter().map(|row| {
                let style =
                    [('+', GREEN), ('-', RED)].iter().find(|it| it.0 == row.sign).map_or(DIM, |it| it.1);
                format!("    {}", paint(style, format!("{}{}", row.sign, code(&row.text))))
            })),
        }
        lines.join("\n")
    };
    let their_path = finding.their_path.as_ref().unwrap_or(&finding.path);
    format!(
        "{}  {}\n{}\n{}",
        paint(BOLD, place(finding)),
        paint(RED, conflict.kind.name()),
        side(name, &conflict.ours, conflict.kind == Kind::WeDeleted, &finding.path),
        side(&finding.with.name, &conflict.theirs, conflict.kind == Kind::TheyDeleted, their_path),
    )
}

fn use_as_json(broken: &BrokenUse) -> Value {
    json!({
        "path": broken.path,
        "between": [broken.user.name, broken.remover.name],
        "kind": "use",
        "from": broken.line,
        "to": broken.line,
        "name": broken.name,
        "definition": { "path": broken.defined_in, "old": broken.old, "new": broken.new },
    })
}

fn use_row(broken: &BrokenUse) -> Vec<(Style, String)> {
    let change = words::uses::change(broken, &excerpt(&broken.name, 60));
    vec![
        (BOLD, one_line(&broken.user.name)),
        (BOLD, one_line(&broken.remover.name)),
        (YELLOW, "use".to_owned()),
        (Style::new(), format!("{}:{}", one_line(&broken.path), broken.line)),
        (DIM, format!("{} {change}", one_line(&broken.remover.name))),
    ]
}

fn use_and_definition(broken: &BrokenUse) -> String {
    let row =
        |style, sign: char, text: &str| format!("\n    {}", paint(style, format!("{sign}{}", code(text))));
    format!(
        "{}  {}\n  {}{}\n  {} in {}{}{}",
        paint(BOLD, format!("{}:{}", one_line(&broken.path), broken.line)),
        paint(YELLOW, "use"),
        paint(BOLD, one_line(&broken.user.name)),
        row(GREEN, '+', &broken.text),
        paint(BOLD, one_line(&broken.remover.name)),
        one_line(&broken.defined_in),
        row(RED, '-', &broken.old),
        broken.new.as_ref().map_or_else(String::new, |new| row(GREEN, '+', new)),
    )
}
