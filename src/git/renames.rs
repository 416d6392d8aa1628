//! The one rule for when a deleted file and an added one are the same file. It is that of git's merge.

use std::{cmp::Reverse, collections::HashMap, rc::Rc};

use gix_object::Kind;
use xxhash_rust::xxh3::xxh3_64;

use super::{Entry, GitResult, Memo, ObjectId, RepoPath, Repository, TreeChange, objects::unless_missing};
use crate::code::content::{Content, LARGEST_TEXT};

/// Likeness is the share of the larger file that the two have in common, out of this.
const FULL_SCORE: u64 = 60_000;
const LEAST_SCORE: u64 = FULL_SCORE / 2;
/// A file that alone keeps its name is taken at this score, even where another is more alike.
const LEAST_SCORE_OF_A_NAMESAKE: u64 = FULL_SCORE * 3 / 4;
/// git's merge compares no more pairs than this.
const MOST_PAIRS: usize = 7000 * 7000;
/// Fewer files are compared more quickly than the answer could be kept.
const WORTH_KEEPING: usize = 20;
const PIECE_BYTES: usize = 64;

/// For the hash of each piece of a file, how many of its bytes are in such pieces.
type Signature = HashMap<u64, u64>;
pub(super) type Signatures = Memo<ObjectId, Rc<Signature>>;
type Candidate<'a> = (&'a RepoPath, Entry);

impl Repository {
    /// The old and the new path of each file that some changes move. Comparing contents is slow, so a file that
    /// was also edited is looked for only if its old path `matters`.
    pub(crate) fn renames(
        &self,
        changes: &[TreeChange],
        matters: impl Fn(&RepoPath) -> bool,
    ) -> GitResult<Vec<(RepoPath, RepoPath)>> {
        let has_content = |(_, entry): &Candidate<'_>| !entry.id.0.is_empty_blob();
        let deleted =
            changes.iter().filter(|it| it.after.is_none()).filter_map(|it| Some((&it.path, it.before?)));
        let added =
            changes.iter().filter(|it| it.before.is_none()).filter_map(|it| Some((&it.path, it.after?)));
        let (mut sources, mut targets) =
            (Vec::from_iter(deleted.filter(has_content)), Vec::from_iter(added.filter(has_content)));
        let mut renames = take_unchanged(&mut sources, &mut targets);

        let wanted = Vec::from_iter(sources.iter().copied().filter(|(path, _)| matters(path)));
        if wanted.is_empty() || targets.is_empty() || wanted.len() * targets.len() > MOST_PAIRS {
            return Ok(renames);
        }
        let compare = || self.pair_by_likeness(&sources, &wanted, &targets);
        renames.extend(match targets.len() > WORTH_KEEPING {
            true => self.cache.remember(&("renames", &sources, &wanted, &targets), compare)?,
            false => compare()?,
        });
        Ok(renames)
    }

    /// Whether git would take one version for a renamed other.
    pub(crate) fn are_alike(&self, one: Entry, other: Entry) -> GitResult<bool> {
        Ok(self.score(one, other)? >= LEAST_SCORE)
    }

    /// A version that a partial clone lacks has not shrunk.
    pub(crate) fn has_shrunk(&self, before: Entry, after: Entry) -> GitResult<bool> {
        let sizes = unless_missing(self.size(before.id))?.zip(unless_missing(self.size(after.id))?);
        Ok(sizes.is_some_and(|(before, after)| after < before))
    }

    fn pair_by_likeness(
        &self,
        sources: &[Candidate<'_>],
        wanted: &[Candidate<'_>],
        targets: &[Candidate<'_>],
    ) -> GitResult<Vec<(RepoPath, RepoPath)>> {
        let (source_names, target_names) = (by_name(sources), by_name(targets));
        let (mut renames, mut unpaired) = (Vec::new(), Vec::new());
        for &(old, version) in wanted {
            match (&source_names[old.name()][..], target_names.get(old.name()).map(Vec::as_slice)) {
                ([_], Some(&[(new, other)])) if self.score(version, other)? >= LEAST_SCORE_OF_A_NAMESAKE => {
                    renames.push((old.clone(), new.clone()));
                }
                _ => unpaired.push((old, version)),
            }
        }
        let mut pairs = Vec::new();
        for &(new, other) in targets.iter().filter(|_| !unpaired.is_empty()) {
            for &(old, version) in &unpaired {
                let score = self.score(version, other)?;
                pairs.extend((score >= LEAST_SCORE).then_some((score, old.name() == new.name(), old, new)));
            }
        }
        pairs.sort_by_key(|(score, is_namesake, ..)| Reverse((*score, *is_namesake)));
        for (.., old, new) in pairs {
            if renames.iter().all(|taken| taken.0 != *old && taken.1 != *new) {
                renames.push((old.clone(), new.clone()));
            }
        }
        Ok(renames)
    }

    fn score(&self, one: Entry, other: Entry) -> GitResult<u64> {
        self.check_time()?;
        if !one.is_regular() || !other.is_regular() {
            return Ok(0);
        }
        // A partial clone may lack a version, which then resembles nothing.
        let size = |entry: Entry| unless_missing(self.size(entry.id)).map(|size| size.unwrap_or(u64::MAX));
        let sizes = [size(one)?, size(other)?];
        let (smaller, larger) = (sizes[0].min(sizes[1]), sizes[0].max(sizes[1]));
        if larger == 0 || larger > LARGEST_TEXT as u64 || smaller * 2 < larger {
            return Ok(0);
        }
        let (one, other) = (self.signature(one)?, self.signature(other)?);
        let shared: u64 =
            one.iter().map(|(piece, bytes)| other.get(piece).map_or(0, |it| *it.min(bytes))).sum();
        Ok(shared * FULL_SCORE / larger)
    }

    /// git measures likeness in lines, cut at 64 bytes, and passes over the carriage returns of a text.
    fn signature(&self, entry: Entry) -> GitResult<Rc<Signature>> {
        self.signatures.remember(entry.id, || {
            let bytes = match self.content(Some(entry))?.with_lf() {
                Content::Text(text) => text,
                _ => self.object(entry.id, Kind::Blob)?.into(),
            };
            let mut signature = Signature::new();
            for piece in
                bytes.split_inclusive(|byte| *byte == b'\n').flat_map(|line| line.chunks(PIECE_BYTES))
            {
                *signature.entry(xxh3_64(piece)).or_default() += piece.len() as u64;
            }
            Ok(Rc::new(signature))
        })
    }
}

/// Pairs the files that moved without a change, and takes them out of both lists. Of several copies, the one that
/// keeps its name is taken.
fn take_unchanged(
    sources: &mut Vec<Candidate<'_>>,
    targets: &mut Vec<Candidate<'_>>,
) -> Vec<(RepoPath, RepoPath)> {
    let mut by_id: HashMap<ObjectId, Vec<&RepoPath>> = HashMap::new();
    sources.iter().for_each(|(path, entry)| by_id.entry(entry.id).or_default().push(path));
    let mut renames = Vec::new();
    targets.retain(|(new, entry)| {
        let Some(copies) = by_id.get_mut(&entry.id).filter(|copies| !copies.is_empty()) else { return true };
        let namesake = copies.iter().position(|old| old.name() == new.name());
        renames.push((copies.remove(namesake.unwrap_or(0)).clone(), (*new).clone()));
        false
    });
    sources.retain(|(path, entry)| by_id[&entry.id].contains(path));
    renames
}

fn by_name<'a>(files: &[Candidate<'a>]) -> HashMap<&'a str, Vec<Candidate<'a>>> {
    let mut names: HashMap<_, Vec<_>> = HashMap::new();
    files.iter().for_each(|file| names.entry(file.0.name()).or_default().push(*file));
    names
}
