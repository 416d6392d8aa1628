//! The branches in a briefing that was asked for, which is all that a client without hooks gets. It goes the same
//! way as an event: the same questions, and the same words.

use std::rc::Rc;

use super::{
    facts::BranchFacts,
    gather::branches::{BETWEEN_BRANCHES, OwnBranch},
    memory::MOST_WATCHED,
    notices::{self, Rule},
    words::{
        Briefing,
        branches::{
            hidden, incomplete, merging, news,
            shared_file::{self, Mood},
            tokens_in,
        },
    },
};
use crate::{
    base::{budget::Budget, limits::CONFLICT_TOKENS, time::Millis},
    forecast::{Checked, Forecast, Question, Role},
    git::{Freshness, Git, RepoPath, Repository},
    notes::{
        area::Area,
        mark::{Gathered, Mark},
        team::Team,
    },
};

const NEAR: [Role; 3] = [Role::Default, Role::Local, Role::Peer];
const MOST_WITH_LINES: usize = 3;

/// What a briefing needs from a store.
pub(crate) trait Colleagues {
    /// Adds the peers' changes to some files, and with `wants_all` their other work too.
    fn add_wanted_peers(&self, forecast: &mut Forecast, paths: &[RepoPath], wants_all: bool);

    fn team(&self, reads_plans: bool) -> Team;
}

/// For files, what the caller's work meets there and who else changes them. For folders, the same for the caller's
/// files inside, and who is at work there.
pub(crate) fn branches(
    git: &Git,
    areas: &[Area],
    colleagues: &dyn Colleagues,
    now: Millis,
    max_tokens: usize,
) -> Briefing {
    let facts = gather(git, areas, colleagues, now);
    let facts =
        facts.unwrap_or_else(|reason| BranchFacts { incomplete: vec![reason], ..BranchFacts::default() });
    let mut briefing = Briefing::default();
    for part in parts(&facts, now, max_tokens.saturating_sub(1)) {
        if tokens_in(&briefing.text) + tokens_in(&part.text) < max_tokens {
            briefing = briefing.followed_by(part);
        }
    }
    briefing
}

/// Leaves out the footprints that the forecast stands in for, as a hook does.
pub(crate) fn drop_covered_edits(
    git: &Git,
    gathered: &mut Gathered,
    colleagues: &dyn Colleagues,
    now: Millis,
) {
    let repo = Rc::new(Repository::new(git, Budget::starting_now().for_local_work()));
    let Ok(Some(mut own)) = OwnBranch::open(repo, now) else { return };
    let edits = gathered.entries.iter().filter(|entry| matches!(entry.mark, Mark::Footprint(_)));
    let paths = Vec::from_iter(edits.filter_map(|entry| RepoPath::new(entry.mark.area().path())));
    colleagues.add_wanted_peers(&mut own.forecast, &paths, false);
    let is_covered =
        |mark: &Mark| matches!(mark, Mark::Footprint(it) if own.forecast.covers(&own.ours, it, |_| true));
    gathered.entries.retain(|entry| !is_covered(&entry.mark));
}

fn gather(git: &Git, areas: &[Area], colleagues: &dyn Colleagues, now: Millis) -> Checked<BranchFacts> {
    let budget = Budget::starting_now();
    let repo = Rc::new(Repository::new(git, budget.for_local_work()));
    let Some(mut own) = OwnBranch::open(repo.clone(), now)? else { return Ok(BranchFacts::default()) };
    let inside = areas.iter().filter(|area| area.is_inside() || area.is_whole_project());
    let paths =
        inside.map(|area| if area.is_whole_project() { "" } else { area.path().trim_end_matches('/') });
    let (folders, files): (Vec<&str>, Vec<&str>) = paths.partition(|path| git.root.join(path).is_dir());
    let files = Vec::from_iter(files.into_iter().filter_map(RepoPath::new));
    let is_in_folders = |path: &RepoPath| folders.iter().any(|folder| path.is_below(folder));
    let mut focus = files.clone();
    if !folders.is_empty() {
        focus.extend(own.files(Freshness::Recent)?.into_iter().filter(is_in_folders).take(MOST_WATCHED));
    }

    let (mut facts, question) =
        (own.facts(), Question::new(&BETWEEN_BRANCHES, Freshness::Recent).about(focus.clone()));
    let ask = |own: &OwnBranch, roles: &[Role], facts: &mut BranchFacts| {
        let ours = own.forecast.snapshot(&own.ours);
        for other in own.others(roles).filter(|_| !focus.is_empty() && own.ours.operation.is_none()) {
            own.compare(&ours, other, &question, facts);
        }
        own.add_changes(&files, roles, facts);
        if !folders.is_empty() {
            own.add_work(roles, &is_in_folders, facts);
        }
    };
    colleagues.add_wanted_peers(&mut own.forecast, &focus, !folders.is_empty());
    repo.set_deadline(budget.for_gathering());
    ask(&own, &NEAR, &mut facts);
    facts.shared_files.sort_by_key(|file| (file.rule(), file.conflict.is_none()));
    for file in facts.shared_files.iter_mut().filter(|file| file.rule() <= Rule::Local).take(MOST_WITH_LINES)
    {
        // A conflict is told without its lines rather than not at all.
        let _ = own.add_lines(file);
    }
    // No hook may ever run here, so remote branches get what is left of the budget. What it does not cover stays pending.
    repo.by(budget.for_local_work(), || {
        let _ = own.forecast.add_remote_branches(&|_, _| {});
        ask(&own, &[Role::Remote], &mut facts);
    });

    own.forecast.incomplete().iter().for_each(|reason| facts.admit(reason.clone()));
    facts.notes_about_it = own
        .forecast
        .notes_about(&own.ours)
        .into_iter()
        .map(|(it, note)| (it.name.clone(), note.clone()))
        .collect();
    if facts.parties().next().is_some() {
        facts.introduce(&colleagues.team(own.forecast.config.read_plans));
    }
    Ok(facts)
}

/// The most pressing part is first. What could not be compared comes before the details, which cannot crowd it out.
fn parts(facts: &BranchFacts, now: Millis, max_tokens: usize) -> Vec<Briefing> {
    let part = |text: String, told_of| Briefing { text, told_of, ..Briefing::default() };
    let under = |rules: &[Rule]| {
        Vec::from_iter(facts.shared_files.iter().filter(|file| rules.contains(&file.rule())))
    };
    let (near, mut parts) = (under(&[Rule::Trunk, Rule::Local]), Vec::new());
    for (at, file) in near.iter().enumerate() {
        let is_first_with_branch = near[..at].iter().all(|earlier| earlier.theirs.name != file.theirs.name);
        let advice = match (file.rule(), &facts.update) {
            _ if !is_first_with_branch => String::new(),
            (Rule::Trunk, Some(update)) => shared_file::update_later(update),
            _ if facts.invites_merge_notes => {
                format!("{} {}", shared_file::DO_NOT_BEND, shared_file::invitation(&file.theirs.name))
            }
            _ => shared_file::DO_NOT_BEND.to_owned(),
        };
        let room = CONFLICT_TOKENS.min(max_tokens / near.len().min(MOST_WITH_LINES));
        let whole = shared_file::in_full(file, Mood::Will, &advice, now, room);
        let text =
            if tokens_in(&whole) <= room { whole } else { shared_file::sentence(file, Mood::Will, now) };
        parts.push(part(text, facts.told(file, &|_| true)));
    }
    parts.extend(facts.incomplete.first().map(|reason| part(incomplete(reason), Vec::new())));
    parts.extend(
        facts.findings.iter().map(|it| part(hidden::finding(it, now), vec![notices::of_finding(it)])),
    );
    for (holder, note) in facts.notes_about_it.iter().take(merging::MOST_NOTES) {
        parts.push(part(merging::note_about_you(holder, note), vec![notices::of_merge_note("ahead", note)]));
    }
    let (remote, quiet) = (under(&[Rule::Remote]), under(&[Rule::Quiet]));
    parts.extend((!remote.is_empty()).then(|| part(shared_file::remote(&remote, now), Vec::new())));
    parts.extend((!quiet.is_empty()).then(|| part(shared_file::quiet(&quiet), Vec::new())));
    for change in &facts.changes {
        if facts
            .shared_files
            .iter()
            .all(|file| file.path != change.path || file.theirs.name != change.by.name)
        {
            let notice = facts.change_to_read_file(&change.by.name, &change.path);
            parts.push(part(news::file_change(change, now), vec![notice]));
        }
    }
    parts.push(part(news::at_work(&facts.at_work, now, max_tokens), Vec::new()));
    parts
}
