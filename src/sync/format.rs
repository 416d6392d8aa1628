//! The files in a sync's commit. Anyone who can push may have written them, so every line is checked.
//!
//! A note is a line of an export. A change that an older program would misread, or drop when it
//! rewrites the files, needs the next version.

use std::collections::{BTreeMap, btree_map::Entry};

use crate::{
    base::{
        error::{Error, Result},
        json, limits,
        text::{excerpt, is_git_id, is_invisible},
        time::Millis,
    },
    notes::{
        area,
        area::Area,
        decay::CLOCK_TOLERANCE,
        deposit::checked_metadata,
        record,
        tombstone::Tombstone,
        trace::{Trace, could_be_short_id},
    },
};

pub(super) const VERSION_FILE: &str = "format";
pub(super) const NOTES_FILE: &str = "notes.jsonl";
pub(super) const TOMBSTONES_FILE: &str = "tombstones.jsonl";
const VERSION: &str = "1\n";

const FILE_BYTES: usize = 64 << 20;
/// The largest note within the limits, with every character escaped, is smaller.
const LINE_BYTES: usize = 512 << 10;
pub(super) const MOST_NOTES: usize = 50_000;
const MOST_TOMBSTONES: usize = 250_000;
const ID_BYTES: usize = 64;
const BRANCH_BYTES: usize = 256;
pub(super) const ANCHOR_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(crate) struct SyncFiles {
    pub(crate) notes: Vec<u8>,
    pub(crate) tombstones: Vec<u8>,
}

impl SyncFiles {
    pub(crate) fn named(&self) -> [(&str, &[u8]); 3] {
        [(VERSION_FILE, VERSION.as_bytes()), (NOTES_FILE, &self.notes), (TOMBSTONES_FILE, &self.tombstones)]
    }
}

/// What a remote holds, by id.
#[derive(Default)]
pub(crate) struct RemoteNotes {
    pub(super) notes: BTreeMap<String, Trace>,
    pub(super) tombstones: BTreeMap<String, Tombstone>,
    /// Lines that are dated in the future stay there, because it may be our clock that is wrong.
    postponed: SyncFiles,
    /// Why each line that was not taken was not.
    pub(super) skipped: Vec<String>,
}

impl RemoteNotes {
    pub(crate) fn read(files: &SyncFiles, clean_area: &dyn Fn(&str) -> Area, now: Millis) -> Result<Self> {
        let mut snapshot = Self::default();
        // The disk is not asked about a path that leaves the project.
        let clean_area =
            |text: &str| Some(Area::clean(text)).filter(is_outside).unwrap_or_else(|| clean_area(text));
        let notes = parse(NOTES_FILE, &files.notes, MOST_NOTES, |line| {
            let (mut note, _) = record::read(line, &clean_area)?;
            note.origin.holder.clear();
            check_note(&note).map(|()| (note.created_at.max(note.decay.since), note))
        });
        for note in notes?.until(now, &mut snapshot.postponed.notes, &mut snapshot.skipped) {
            match snapshot.notes.entry(note.id.clone()) {
                Entry::Occupied(mut first) if note.decay.is_later_than(first.get().decay) => {
                    drop(first.insert(note))
                }
                entry => drop(entry.or_insert(note)),
            }
        }
        let tombstones = parse(TOMBSTONES_FILE, &files.tombstones, MOST_TOMBSTONES, |line| {
            let it: Tombstone =
                serde_json::from_str(line).map_err(|_| Error::invalid("it is not a tombstone"))?;
            check_id(&it.id).map(|()| (it.ended_at.max(it.restored_at), it))
        });
        for it in tombstones?.until(now, &mut snapshot.postponed.tombstones, &mut snapshot.skipped) {
            snapshot.add_tombstone(it);
        }
        Ok(snapshot)
    }

    pub(super) fn add_tombstone(&mut self, tombstone: Tombstone) {
        let known = self.tombstones.get(&tombstone.id);
        self.tombstones.insert(tombstone.id.clone(), tombstone.merged(known));
    }

    pub(crate) fn write(&self) -> Result<SyncFiles> {
        let file = |name, most, lines: Vec<String>, postponed: &[u8]| -> Result<Vec<u8>> {
            let mut text = Vec::from_iter(lines.into_iter().flat_map(|line| (line + "\n").into_bytes()));
            text.extend(postponed);
            check_count(name, lines_of(&text).count(), most)?;
            check_size(name, text.len()).map(|()| text)
        };
        let (notes, tombstones) =
            (self.notes.values().map(record::write), self.tombstones.values().map(json::to_text));
        Ok(SyncFiles {
            notes: file(NOTES_FILE, MOST_NOTES, notes.collect(), &self.postponed.notes)?,
            tombstones: file(
                TOMBSTONES_FILE,
                MOST_TOMBSTONES,
                tombstones.collect(),
                &self.postponed.tombstones,
            )?,
        })
    }
}

/// What a line holds, with the latest time in that.
type Dated<T> = Result<(Millis, T)>;

/// Each line of a file, with what it holds.
struct ParsedLines<'a, T> {
    name: &'a str,
    lines: Vec<(&'a [u8], Dated<T>)>,
}

fn lines_of(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty())
}

fn parse<'a, T>(
    name: &'a str,
    text: &'a [u8],
    most: usize,
    read: impl Fn(&str) -> Result<(Millis, T)>,
) -> Result<ParsedLines<'a, T>> {
    check_count(name, lines_of(text).count(), most)?;
    let read = |line| {
        let line = str::from_utf8(line).map_err(|_| Error::invalid("it is not UTF-8"))?;
        limits::check_text("the line", line, LINE_BYTES)?;
        read(line.trim_start_matches('\u{feff}'))
    };
    Ok(ParsedLines { name, lines: lines_of(text).map(|line| (line, read(line))).collect() })
}

impl<T> ParsedLines<'_, T> {
    fn until(self, now: Millis, postponed: &mut Vec<u8>, skipped: &mut Vec<String>) -> Vec<T> {
        let mut taken = Vec::new();
        for (number, (line, parsed)) in (1..).zip(self.lines) {
            let problem = match parsed {
                Ok((time, _)) if is_in_future(time, now) => {
                    postponed.extend(line.iter().chain(b"\n"));
                    IN_FUTURE.to_owned()
                }
                Ok((_, item)) => {
                    taken.push(item);
                    continue;
                }
                Err(error) => excerpt(error.message(), 200),
            };
            skipped.push(format!("line {number} of {}: {problem}", self.name));
        }
        taken
    }
}

pub(super) const IN_FUTURE: &str = "it is dated in the future";

pub(super) fn is_in_future(time: Millis, now: Millis) -> bool {
    time > now.saturating_add(CLOCK_TOLERANCE)
}

pub(super) fn check_version(text: &[u8]) -> Result<()> {
    match String::from_utf8_lossy(text).trim() {
        found if found == VERSION.trim() => Ok(()),
        found if found.parse::<u64>().is_ok_and(|found| found > 1) => Err(Error::refused(format!(
            "the notes there have format {found}, which is newer than this program's {}",
            VERSION.trim()
        ))
        .with_hint("upgrade stigmergy-mcp")),
        _ => Err(Error::refused(format!("{} there was not written by stigmergy-mcp", super::REF))
            .with_hint(DELETE_IT)),
    }
}

const DELETE_IT: &str =
    "look at it, and if it is junk delete it with `git push REMOTE :refs/stigmergy/notes`";

pub(super) fn check_size(name: &str, bytes: usize) -> Result<()> {
    within(bytes <= FILE_BYTES, || format!("{name} is larger than {} MiB", FILE_BYTES >> 20))
}

pub(super) fn check_count(name: &str, count: usize, most: usize) -> Result<()> {
    within(count <= most, || format!("{name} has more than {most} lines"))
}

fn within(is_within: bool, excess: impl FnOnce() -> String) -> Result<()> {
    if is_within {
        return Ok(());
    }
    Err(Error::refused(format!("{}, which is the limit", excess()))
        .with_hint("share so many notes through a server"))
}

/// An id that is another's short form would be found in its place.
pub(super) fn check_id(id: &str) -> Result<()> {
    let is_plain = id.starts_with(|it: char| it.is_ascii_alphanumeric())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if is_plain && id.len() <= ID_BYTES && !could_be_short_id(id) {
        return Ok(());
    }
    Err(Error::invalid("its id is not a plain name"))
}

fn is_outside(area: &Area) -> bool {
    let path = area.path();
    let is_local_url = path.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("file:"));
    is_local_url || area::is_absolute(path) || matches!(path.split('/').next(), Some(".." | "~"))
}

/// The limits of a deposit, which an import does not apply. They hold in both directions.
pub(super) fn check_note(note: &Trace) -> Result<()> {
    check_id(&note.id)?;
    if is_outside(&note.area) {
        return Err(Error::invalid("its area is outside the repository"));
    }
    limits::check_required_text("area", note.area(), limits::AREA_BYTES)?;
    limits::check_required_text("action", &note.action, limits::ACTION_BYTES)?;
    limits::check_required_text("agent_id", &note.agent_id, limits::AGENT_ID_BYTES)?;
    limits::check_tags(&note.tags)?;
    checked_metadata(&note.metadata)?;
    let (branch, head) = (&note.origin.branch, &note.origin.head);
    limits::check_text("branch", branch, BRANCH_BYTES)?;
    limits::check_text("anchor", &note.origin.anchor, ANCHOR_BYTES)?;
    // Both may be handed to git.
    let is_commit = head.is_empty() || is_git_id(head);
    if !is_commit || branch.starts_with('-') || branch.contains(is_invisible) {
        return Err(Error::invalid("its branch or commit is not one that git would give"));
    }
    Ok(())
}
