//! One branch against every other: its findings, the code of one of them, its merge notes and its files.

use serde::{Deserialize, Serialize};

use super::{Map, finding::ListedFinding, look, told::Told};
use crate::{
    advice::words::branches as words,
    base::{
        credential::Screened,
        error::{Error, Result},
    },
    forecast::{Checked, ConflictKind, Detail, Finding, Forecast, Pane, Role, panes},
    git::{BranchName, Freshness, RepoPath},
    library::branch_table,
};

const MOST_FILES: usize = 60;
/// A conflict's code is shown for this many places in its file.
const MOST_PLACES: usize = 10;

#[derive(Deserialize)]
pub(super) struct DetailsQuery {
    name: String,
    /// The id of the finding whose code is wanted, a space, and the branch on its other side.
    finding: String,
}

#[derive(Default, Serialize)]
pub(super) struct BranchDetails {
    name: String,
    /// Those with the default branch come first, and then those with the nearest branches.
    findings: Vec<ListedFinding>,
    opened: Option<OpenedFinding>,
    merge_notes: Vec<HeldNote>,
    files: Vec<RepoPath>,
    file_count: usize,
    told: Vec<Told>,
    omissions: Vec<String>,
}

#[derive(Serialize)]
struct OpenedFinding {
    key: String,
    /// For each place, the first branch's version, the base and the second branch's version.
    places: Vec<[(RepoPath, Pane); 3]>,
    more: usize,
    /// The lines of an undone change.
    dropped: Vec<String>,
}

#[derive(Serialize)]
struct HeldNote {
    by: BranchName,
    about: Screened,
    text: Screened,
}

pub(super) fn of(map: &Map, asked: &DetailsQuery) -> Result<BranchDetails> {
    let git = map
        .store
        .workspace()
        .git()
        .ok_or_else(|| Error::invalid("this folder is not in a git repository"))?;
    let (id, partner) = asked.finding.split_once(' ').unwrap_or_default();
    let find = || {
        let mut forecast = look::open(git)?;
        map.store.add_peers(&mut forecast);
        let details = compare(&forecast, &asked.name, id, partner)?;
        // Once a branch has landed, its finding goes on between the other side and the default branch.
        if details.file_count == 0 && details.opened.is_none() && !id.is_empty() {
            return Ok(Some(compare(&forecast, partner, id, "")?)
                .filter(|it| it.opened.is_some())
                .unwrap_or(details));
        }
        Ok(details)
    };
    let details = find().map_err(|reason| Error::refused(words::incomplete(&reason)))?;
    Ok(BranchDetails { told: Told::listed(&map.looks[0].get().0.told, Some(&details.name)), ..details })
}

fn compare(forecast: &Forecast, name: &str, id: &str, partner: &str) -> Checked<BranchDetails> {
    let mut details = BranchDetails { name: name.to_owned(), ..BranchDetails::default() };
    let Some(branch) = forecast.branch(name) else {
        details.omissions.push("This branch is gone, or has landed or faded.".to_owned());
        return Ok(details);
    };
    if !branch.is_trunk && branch.standing.fork.bases.is_empty() {
        details.omissions.push("It cannot be compared with the other branches.".to_owned());
        return Ok(details);
    }
    details.files = forecast.work(branch, Freshness::Exact)?.map(|work| work.files).unwrap_or_default();
    details.file_count = details.files.len();
    details.files.truncate(MOST_FILES);
    let notes = branch_table::merge_notes(forecast, branch).into_iter();
    details.merge_notes =
        notes.map(|(by, note)| HeldNote { by, about: note.about, text: note.text }).collect();

    let mut found = forecast.overview(std::slice::from_ref(branch), &look::question(), &|_, _| {}).found;
    details.omissions = look::general_omissions(&found.incomplete);
    if forecast.pending_branches() > 0 {
        details.omissions.push("Some remote branches are still being read.".to_owned());
    }
    found.findings.sort_by_cached_key(|finding| {
        let other = if finding.ours.name == branch.name { &finding.theirs } else { &finding.ours };
        (other.role, other.name.clone(), finding.is_quiet, !finding.is_fault())
    });
    details.findings = found.findings.iter().map(ListedFinding::of).collect();

    // If the other side has landed, the finding is now with the default branch.
    let is_default = |name: &BranchName| forecast.branch(name).is_some_and(|it| it.role == Role::Default);
    let alike = || details.findings.iter().zip(&found.findings).filter(|(listed, _)| listed.id == id);
    let wanted = alike().find(|(listed, _)| **listed.partner_of(name) == *partner);
    if let Some((listed, finding)) =
        wanted.or_else(|| alike().find(|(listed, _)| is_default(listed.partner_of(name))))
    {
        details.opened = Some(open(forecast, finding, format!("{id} {}", listed.partner_of(name)))?);
    }
    Ok(details)
}

fn open(forecast: &Forecast, finding: &Finding, key: String) -> Checked<OpenedFinding> {
    use ConflictKind::{BothAdded, Content, TheyDeleted, WeDeleted};
    let count = match finding.conflict() {
        Some(conflict) if matches!(conflict.kind, Content | BothAdded | TheyDeleted | WeDeleted) => {
            conflict.regions.len()
        }
        // The other conflicts are about where a file goes, which its lines do not show.
        Some(_) => 0,
        None => 1,
    };
    let places =
        (0..count.min(MOST_PLACES)).filter_map(|region| panes(forecast, finding, region).transpose());
    Ok(OpenedFinding {
        key,
        places: places.collect::<Checked<_>>()?,
        more: count.saturating_sub(MOST_PLACES),
        dropped: if let Detail::Undone(undone) = &finding.detail {
            words::rows(&undone.rows)
        } else {
            Vec::new()
        },
    })
}
