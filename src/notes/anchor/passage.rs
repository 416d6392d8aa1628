//! Some lines of code, known by their tokens and by the rows around them.

use std::{cmp::Reverse, ops::Range};

use super::{
    Code, Condition, LineRange, Located, Place,
    code::{LARGEST, short},
    landmark::{Landmark, NEAREST_ROWS, Side, landmarks},
    symbol,
};

/// The runs of tokens on each side that are hashed too, since they outlast a new wrapping of the lines.
const FLANKS: [usize; 2] = [3, 16];
const FLANK_WEIGHTS: [u32; 2] = [60, 200];
/// Shorter code that turns up with none of its surroundings is a coincidence, and has not moved.
const DISTINCT_TOKENS: usize = 5;
/// Among this many copies or fewer, an unchanged count shows that none was touched.
const FEW_COPIES: usize = 8;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Passage {
    first_line: u32,
    last_line: u32,
    /// The blank lines at its start.
    lead: u32,
    /// The blank lines at its end.
    trail: u32,
    row_count: usize,
    token_count: usize,
    digest: [u32; 2],
    /// For each length, the tokens before it and after it.
    flanks: [[u32; 2]; 2],
    /// How often the same code stood in the file, and which of those this was.
    copies: usize,
    ordinal: usize,
    /// The best score among the other copies. One that scores no more now may be just that copy.
    rival: u32,
    landmarks: Vec<Landmark>,
    word_bits: u32,
}

impl Passage {
    pub(crate) fn at(place: &Place<'_>, code: &Code) -> Option<Self> {
        let lines = place.lines_in(code)?;
        let mut rows = code.rows_in(&lines);
        if rows.is_empty() {
            // Blank lines go with the code that follows them.
            rows = code.rows.get(rows.start).map(|_| rows.start..rows.start + 1)?;
        }
        let (tokens, held) = (code.tokens_of(&rows), code.lines_of(&rows));
        let mut passage = Self {
            first_line: *lines.start(),
            last_line: *lines.end(),
            lead: held.start() - lines.start(),
            trail: lines.end().saturating_sub(*held.end()),
            row_count: rows.len(),
            token_count: tokens.len(),
            digest: digest(code.hash(tokens.clone())),
            flanks: FLANKS.map(|length| flanks(code, &tokens, length)),
            landmarks: landmarks(code, &rows),
            word_bits: code.word_bits(rows.clone()),
            ..Self::default()
        };
        let copies = passage.copies_in(code);
        passage.copies = copies.len();
        passage.ordinal = copies.partition_point(|copy| copy.start < tokens.start);
        let others = copies.iter().filter(|copy| **copy != tokens);
        passage.rival = others.map(|copy| passage.score(code, copy)).max().unwrap_or(0);
        Some(passage)
    }

    /// In a file that has not changed at all.
    pub(crate) fn as_left(&self) -> Located {
        Located { lines: Some(self.first_line..=self.last_line), condition: Condition::Same }
    }

    pub(crate) fn locate(&self, place: Option<&Place<'_>>, code: &Code) -> Located {
        if let Some(Place::Symbol(name)) = place {
            let is_same = |rows: &Range<usize>| digest(code.hash(code.tokens_of(rows))) == self.digest;
            let likeness = |rows: &Range<usize>| (is_same(rows), self.score(code, &code.tokens_of(rows)));
            let found =
                symbol::definitions(code, name).into_iter().min_by_key(|rows| Reverse(likeness(rows)));
            if let Some(rows) = found {
                let condition = if is_same(&rows) {
                    Condition::Same
                } else {
                    self.condition_once_changed(code, Some(rows.clone()))
                };
                return Located { lines: Some(code.lines_of(&rows)), condition };
            }
        }
        let site = self.likeliest_site(code);
        match self.find_unchanged(code, site.as_ref().map_or(0, |(score, _)| *score)) {
            Some(tokens) => Located {
                lines: Some(self.lines_at(code, &code.rows_with(&tokens))),
                condition: Condition::Same,
            },
            None => Located {
                condition: self.condition_once_changed(code, site.clone().map(|(_, rows)| rows)),
                lines: site.map(|(_, rows)| self.lines_at(code, &self.stretched(code, rows))),
            },
        }
    }

    /// `site` is the score of the place where the landmarks put it, whatever stands there now.
    fn find_unchanged(&self, code: &Code, site: u32) -> Option<Range<usize>> {
        let copies = self.copies_in(code);
        let scored = copies.iter().enumerate().map(|(ordinal, copy)| (self.score(code, copy), ordinal));
        let (score, best) =
            scored.max_by_key(|(score, ordinal)| (*score, Reverse(ordinal.abs_diff(self.ordinal))))?;
        let is_distinct = self.copies == 1 && (self.token_count >= DISTINCT_TOKENS || 4 * score > site);
        if is_distinct || (4 * score > 5 * self.rival && 2 * score > site) {
            return copies.get(best).cloned();
        }
        let is_untouched = copies.len() == self.copies
            && (self.copies <= FEW_COPIES || score >= self.rival)
            && (self.copies > 1 || site == 0);
        copies.get(self.ordinal).filter(|_| is_untouched).cloned()
    }

    /// A copy may share a line only with what stood beside it, as when lines are joined. Anything else
    /// on that line, such as a comment's mark, is a change.
    fn copies_in(&self, code: &Code) -> Vec<Range<usize>> {
        let mut runs = code.runs(self.token_count, |hash| digest(hash) == self.digest);
        runs.retain(|run| {
            let (whole, [before, after]) =
                (code.tokens_of(&code.rows_with(run)), flanks(code, run, FLANKS[0]));
            (whole.start == run.start || before == self.flanks[0][0])
                && (whole.end == run.end || after == self.flanks[0][1])
        });
        runs
    }

    /// How well the surroundings of some tokens match those that it had.
    fn score(&self, code: &Code, tokens: &Range<usize>) -> u32 {
        let rows = code.rows_with(tokens);
        let mut score = self.landmarks.iter().map(|landmark| landmark.credit(code, &rows)).sum();
        for ((length, weight), then) in FLANKS.into_iter().zip(FLANK_WEIGHTS).zip(self.flanks) {
            let now = flanks(code, tokens, length);
            score += weight * (u32::from(now[0] == then[0]) + u32::from(now[1] == then[1]));
        }
        score
    }

    fn likeliest_site(&self, code: &Code) -> Option<(u32, Range<usize>)> {
        let proposals = self.landmarks.iter().filter(|landmark| landmark.is_unique).flat_map(|landmark| {
            code.rows_like(landmark.hash).iter().take(FEW_COPIES).map(move |(_, row)| match landmark.side {
                Side::Above => row + landmark.distance,
                Side::Inside => row.saturating_sub(landmark.distance),
                Side::Below => (row + 1).saturating_sub(landmark.distance + self.row_count),
            })
        });
        let sites = proposals.map(|start| {
            let start = start.min(code.rows.len() - 1);
            let rows = start..code.rows.len().min(start + self.row_count);
            (self.score(code, &code.tokens_of(&rows)), rows)
        });
        sites.min_by_key(|(score, _)| Reverse(*score))
    }

    /// A range that has changed may have grown or shrunk, which the rows next to it show.
    fn stretched(&self, code: &Code, rows: Range<usize>) -> Range<usize> {
        let nearest = |side| {
            let mut marks = self.landmarks.iter().filter(|it| it.side == side && it.is_unique);
            let mark = marks.next().filter(|it| it.distance <= NEAREST_ROWS)?;
            let [(_, row)] = code.rows_like(mark.hash) else { return None };
            Some((*row, mark.distance))
        };
        let start = nearest(Side::Above).map_or(rows.start, |(row, distance)| row + distance);
        let end = nearest(Side::Below).map_or(rows.end, |(row, distance)| (row + 1).saturating_sub(distance));
        let is_sound =
            start < end && start < rows.end && rows.start < end && end - start <= 3 * self.row_count;
        if self.row_count > 1 && is_sound && end <= code.rows.len() { start..end } else { rows }
    }

    fn lines_at(&self, code: &Code, rows: &Range<usize>) -> LineRange {
        let held = code.lines_of(rows);
        let first = held.start().saturating_sub(self.lead).max(1);
        let last = if self.first_line == self.last_line { first } else { held.end() + self.trail };
        first..=last.min(code.line_count)
    }

    /// It is rewritten once half of its rows are gone, and for a few rows half of their words too.
    fn condition_once_changed(&self, code: &Code, site: Option<Range<usize>>) -> Condition {
        let inner = self.landmarks.iter().filter(|landmark| landmark.side == Side::Inside);
        let left = inner.clone().filter(|landmark| !code.rows_like(landmark.hash).is_empty()).count();
        let has_words =
            |rows| 2 * (code.word_bits(rows) & self.word_bits).count_ones() > self.word_bits.count_ones();
        if 2 * left > inner.count() || (self.row_count <= NEAREST_ROWS && site.is_some_and(has_words)) {
            Condition::Changed
        } else {
            Condition::Rewritten
        }
    }

    pub(super) fn to_numbers(&self) -> Vec<u32> {
        let mut numbers = vec![self.first_line, self.last_line, self.lead, self.trail, self.rival];
        numbers
            .extend([self.row_count, self.token_count, self.copies, self.ordinal].map(|count| count as u32));
        numbers.extend(self.digest.iter().chain(self.flanks.as_flattened()));
        for Landmark { hash, side, distance, is_unique } in &self.landmarks {
            numbers.extend([*hash, (*distance as u32) << 3 | (*side as u32) << 1 | u32::from(*is_unique)]);
        }
        numbers.push(self.word_bits);
        numbers
    }

    pub(super) fn from_numbers(numbers: &[u32]) -> Option<Self> {
        let (&[first_line, last_line, lead, trail, rival], rest) = numbers.split_first_chunk()?;
        let (counts, rest) = rest.split_first_chunk()?;
        let [row_count, token_count, copies, ordinal] = counts.map(|count| count as usize);
        let (&digest, rest) = rest.split_first_chunk()?;
        let (&near, rest) = rest.split_first_chunk()?;
        let (&far, rest) = rest.split_first_chunk()?;
        let landmark = |&[hash, packed]: &[u32; 2]| {
            let side = *[Side::Above, Side::Inside, Side::Below].get((packed >> 1 & 3) as usize)?;
            Some(Landmark { hash, side, distance: (packed >> 3) as usize, is_unique: packed & 1 == 1 })
        };
        let (pairs, last) = rest.as_chunks();
        let (flanks, landmarks) = ([near, far], pairs.iter().map(landmark).collect::<Option<_>>()?);
        (row_count > 0 && token_count > 0).then_some(Self {
            first_line,
            last_line,
            lead,
            trail,
            row_count,
            token_count,
            digest,
            flanks,
            copies,
            ordinal,
            rival,
            landmarks,
            word_bits: last.first().copied().unwrap_or(0),
        })
    }
}

fn flanks(code: &Code, tokens: &Range<usize>, length: usize) -> [u32; 2] {
    [tokens.start.saturating_sub(length)..tokens.start, tokens.end..tokens.end + length]
        .map(|run| short(code.hash(run)))
}

fn digest(hash: u64) -> [u32; 2] {
    [(hash >> 40) as u32, (hash >> 16) as u32 & LARGEST]
}
