//! `sync`

use clap::Args;

use super::{
    context::Context,
    failure,
    failure::Failure,
    output,
    output::{BOLD, DIM, paint},
};
use crate::{
    base::text::{counted, excerpt},
    notes::{pin::Role, trace::short_id},
    project::{PathStart, config::Config},
    sync::{Exchange, NamedNote, NoteChanges, NoteScreen, REF, SyncOutcome, SyncRemote},
};

/// The report lists this many notes of each sort. JSON has them all.
const MOST_LISTED: usize = 20;

#[derive(Args)]
pub(super) struct SyncArgs {
    /// A git remote's name or URL [default: origin, or the only remote]
    remote: Option<String>,
    /// Show what would be sent and taken, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(context: &Context, args: &SyncArgs) -> failure::Outcome {
    let locator = context.nearest_locator(PathStart::Directory)?;
    let Some(git) = locator.workspace.git() else {
        return Err(Failure::Failed(
            "sync goes through a git remote: run it inside a repository that has its own store".to_owned(),
        ));
    };
    let (remote, store) = (SyncRemote::find(git, args.remote.as_deref())?, context.store_to_read()?);
    if store.caller.role == Role::Person && remote.is_new() {
        output::notice(&format!(
            "whoever can read {} can read every note that is sent there, for good: a resolved note stays in \
             the history of {REF}. `sync --dry-run` shows what would go.",
            remote.name()
        ));
    }
    let host = gethostname::gethostname();
    let screen =
        NoteScreen::new(&git.root, &git.worktrees(), locator.home.as_deref(), &host.to_string_lossy())
            .with_config(Config::of(git));
    let exchange = Exchange { store: &store, remote: &remote, screen: &screen };
    let outcome = if args.dry_run { exchange.preview() } else { exchange.run(|| context.store()) }?;
    context.show(&outcome, || report(&outcome, &remote.name(), args.dry_run))
}

fn report(outcome: &SyncOutcome, remote: &str, is_preview: bool) -> String {
    let (sent, got) = if is_preview { ("Would send to", "Would get from") } else { ("Sent to", "Got from") };
    let mut lines = changes(&format!("{sent} {remote}"), &outcome.sent);
    lines.extend(changes(&format!("{got} {remote}"), &outcome.received));
    let held_back = outcome.held_back.iter().map(|it| {
        format!("{}  {}  {}", excerpt(short_id(&it.id), 64), excerpt(&it.area, 80), excerpt(&it.reason, 200))
    });
    let notes = |notes: &[NamedNote]| Vec::from_iter(notes.iter().map(note));
    for (heading, rows) in [
        ("Held back", held_back.collect()),
        ("Without this machine's paths and name", notes(&outcome.edited)),
        ("Not taken", outcome.skipped.clone()),
        (
            "Pinned elsewhere, and fading here unless you run `stigmergy-mcp pin ID`",
            notes(&outcome.pinned_elsewhere),
        ),
        (
            "Resolved elsewhere, but pinned here; `stigmergy-mcp resolve ID` agrees, and `pin ID` restores it for all",
            notes(&outcome.resolved_elsewhere),
        ),
    ] {
        lines.extend((!rows.is_empty()).then(|| paint(BOLD, format!("{heading}:"))));
        lines.extend(listed(rows));
    }
    lines.join("\n")
}

fn changes(heading: &str, changes: &NoteChanges) -> Vec<String> {
    let sorts = [("new", &changes.added), ("updated", &changes.updated), ("resolved", &changes.resolved)];
    let sorts = sorts.into_iter().filter(|(_, notes)| !notes.is_empty());
    let counts = sorts.clone().map(|(sort, notes)| counted(notes.len() as u64, &format!("{sort} note")));
    let summary = if changes.is_empty() { "nothing".to_owned() } else { Vec::from_iter(counts).join(", ") };
    let rows = sorts
        .flat_map(|(sort, notes)| listed(notes.iter().map(|it| format!("{sort:8}  {}", note(it))).collect()));
    [format!("{} {summary}", paint(BOLD, format!("{heading}:")))].into_iter().chain(rows).collect()
}

fn note(NamedNote { id, area, action }: &NamedNote) -> String {
    format!("{}  {}  {}", paint(DIM, excerpt(short_id(id), 64)), excerpt(area, 80), excerpt(action, 120))
}

fn listed(rows: Vec<String>) -> impl Iterator<Item = String> {
    let more = rows.len().checked_sub(MOST_LISTED).filter(|more| *more > 0);
    let more = more.map(|more| format!("and {more} more, which --json lists"));
    rows.into_iter().take(MOST_LISTED).chain(more).map(|row| format!("  {row}"))
}
