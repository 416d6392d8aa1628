//! Fills a budget with lines, and lays them out under their paths.

use std::{cmp::Ordering, collections::HashMap};

use super::{
    Bearing, Briefing, Entry, Mark, Reader,
    order::{Tier, weight},
    tokens::{Cost, TOKEN, cost},
    wording,
    wording::Echoes,
};
use crate::base::text::{one_line, shorten, without_tags};

/// A note is never cut shorter than this many characters.
const SHORTEST: usize = 80;
/// What the leading notes may have before the others get any room.
const LEADING: usize = 280;
/// What the others start with.
const FOLLOWING: usize = 120;
const LONGEST: usize = 800;

/// After this many lines that did not fit, no shorter one is looked for.
const MOST_MISSES: usize = 4;

struct Candidate<'a> {
    tier: Tier,
    entry: &'a Entry,
    /// Empty where an earlier line has it.
    sentence: String,
    /// That line, for a trace.
    same_as: Option<&'a Entry>,
    /// Later marks with the same sentence.
    echoes: Vec<&'a Entry>,
}

struct Line<'a> {
    candidate: &'a Candidate<'a>,
    lead: String,
    text: String,
    cost: Cost,
}

struct Layout<'a> {
    /// Each path's heading, and its lines.
    sections: Vec<(&'a Entry, Vec<usize>)>,
    lines: Vec<Line<'a>>,
    room: Cost,
}

pub(super) fn fit(ordered: &[(Tier, &Entry)], more: bool, mut reader: Reader<'_>) -> Briefing {
    let candidates = without_repeats(ordered);
    let frame = cost(wording::HEADER) + TOKEN + cost(wording::MORE);
    let room = reader.max_tokens.saturating_mul(TOKEN).saturating_sub(frame);
    let mut layout = Layout { sections: Vec::new(), lines: Vec::new(), room };

    let (leading, following) =
        candidates.split_at(candidates.partition_point(|it| it.tier <= Tier::UrgentNear));
    let mut misses = 0;
    let mut missed_tier = None;
    for candidate in leading {
        // Nothing takes the room that a more pressing mark was denied.
        if misses == MOST_MISSES || missed_tier.is_some_and(|missed| missed < candidate.tier) {
            break;
        }
        if !layout.add(candidate, SHORTEST, &mut reader) {
            misses += 1;
            missed_tier = Some(candidate.tier);
        }
    }
    layout.widen(LEADING);
    if missed_tier.is_none() {
        for candidate in following {
            misses += usize::from(!layout.add(candidate, FOLLOWING, &mut reader));
            if misses == MOST_MISSES {
                break;
            }
        }
    }
    layout.widen(LONGEST);
    let more = more || layout.lines.len() < candidates.len();
    layout.finish(more)
}

/// A sentence is written once. Another area that was asked about and carries it refers to that line.
fn without_repeats<'a>(ordered: &[(Tier, &'a Entry)]) -> Vec<Candidate<'a>> {
    let mut candidates: Vec<Candidate<'a>> = Vec::with_capacity(ordered.len());
    let mut first_with: HashMap<(String, bool), usize> = HashMap::new();
    let mut line_at: HashMap<(usize, &str, &str, bool), usize> = HashMap::new();
    for &(tier, entry) in ordered {
        let (sentence, next) = (one_line(entry.mark.text()), candidates.len());
        let (is_trace, is_urgent) = (matches!(entry.mark, Mark::Trace(_)), entry.mark.is_urgent());
        let first = *first_with.entry((sentence.clone(), is_trace)).or_insert(next);
        let at_same_place =
            *line_at.entry((first, entry.area().key(), entry.mark.area().place(), is_urgent)).or_insert(next);
        let candidate = Candidate { tier, entry, sentence, same_as: None, echoes: Vec::new() };
        if first == next {
            candidates.push(candidate);
        } else if !is_trace {
            candidates.push(Candidate { sentence: String::new(), ..candidate });
        } else if at_same_place < next {
            candidates[at_same_place].echoes.push(entry);
        } else if entry.bearing <= Bearing::Enclosing
            || (is_urgent && !candidates[first].entry.mark.is_urgent())
        {
            let (tier, same_as) =
                (if is_urgent { tier } else { Tier::Repeat }, Some(candidates[first].entry));
            candidates.push(Candidate { tier, same_as, sentence: String::new(), ..candidate });
        } else {
            line_at.insert((first, entry.area().key(), entry.mark.area().place(), is_urgent), first);
            candidates[first].echoes.push(entry);
        }
    }
    candidates.sort_by_key(|candidate| candidate.tier);
    candidates
}

impl<'a> Layout<'a> {
    /// Gives whether there was room.
    fn add(&mut self, candidate: &'a Candidate<'a>, characters: usize, reader: &mut Reader<'_>) -> bool {
        let entry = candidate.entry;
        let section = self.sections.iter().position(|(first, _)| first.area().key() == entry.area().key());
        let heading = if section.is_some() { 0 } else { cost(&wording::heading(entry.area())) + TOKEN };
        let mut lead = wording::lead(entry, Echoes::among(entry, &candidate.echoes), reader);
        if let Some(first) = candidate.same_as {
            if !self.lines.iter().any(|line| std::ptr::eq(line.candidate.entry, first)) {
                return false;
            }
            lead += &wording::same_as(&first.mark);
        }
        let (text, cost) = worded(&lead, &candidate.sentence, characters);
        let Some(room) = self.room.checked_sub(heading + cost) else { return false };
        self.room = room;
        match section {
            Some(section) => self.sections[section].1.push(self.lines.len()),
            None => self.sections.push((entry, vec![self.lines.len()])),
        }
        self.lines.push(Line { candidate, lead, text, cost });
        true
    }

    /// Gives shortened notes more of their text, the most pressing first.
    fn widen(&mut self, characters: usize) {
        for line in self.lines.iter_mut().filter(|line| line.text.ends_with('…')) {
            for characters in [characters, characters / 2] {
                let (text, cost) = worded(&line.lead, &line.candidate.sentence, characters);
                if text.len() + '…'.len_utf8() > line.text.len() && cost <= self.room + line.cost {
                    self.room = self.room + line.cost - cost;
                    (line.text, line.cost) = (text, cost);
                    break;
                }
            }
        }
    }

    fn finish(mut self, more: bool) -> Briefing {
        if self.lines.is_empty() {
            return Briefing { text: wording::NO_ROOM.to_owned(), ..Briefing::default() };
        }
        let is_cut_danger =
            |line: &&Line<'_>| line.candidate.entry.mark.is_urgent() && line.text.ends_with('…');
        let cut_short =
            self.lines.iter().filter(is_cut_danger).map(|line| line.candidate.entry.mark.subject()).collect();
        self.sections.sort_by_key(|(first, _)| first.bearing == Bearing::Near);
        let mut text = vec![wording::HEADER.to_owned()];
        for (first, lines) in &mut self.sections {
            let place =
                |line: &usize| (self.lines[*line].candidate.tier, -weight(self.lines[*line].candidate.entry));
            lines.sort_by(|a, b| place(a).partial_cmp(&place(b)).unwrap_or(Ordering::Equal));
            text.push(wording::heading(first.area()));
            text.extend(lines.iter().map(|line| std::mem::take(&mut self.lines[*line].text)));
        }
        text.extend(more.then(|| wording::MORE.to_owned()));
        // An echo on another path does not count: the reader was not told that it concerns that path.
        let told = self.lines.iter().flat_map(|Line { candidate, .. }| {
            let same_path = |echo: &&Entry| echo.area().key() == candidate.entry.area().key();
            candidate.echoes.iter().copied().filter(same_path).chain([candidate.entry])
        });
        let told_of = told.map(|entry| entry.mark.subject()).collect();
        Briefing { text: text.join("\n"), told_of, cut_short }
    }
}

/// A line, and its cost with its line end.
fn worded(lead: &str, sentence: &str, characters: usize) -> (String, Cost) {
    let line = if sentence.is_empty() {
        lead.to_owned()
    } else {
        format!("{lead}: {}", without_tags(&shorten(sentence, characters)))
    };
    // The line end joins a full stop before it in one token.
    let line_end = if line.ends_with('.') { 0 } else { TOKEN };
    let cost = cost(&line) + line_end;
    (line, cost)
}
