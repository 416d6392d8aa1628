//! Briefings for a caller that asks for one.

use super::TraceStore;
use crate::{
    advice::{
        briefing,
        files::Files,
        words,
        words::{Briefing, Reader, branches::tokens_in},
    },
    base::{
        error::{Error, Result},
        limits,
        time::Millis,
    },
    notes::{
        area::Area,
        mark::{Entry, Gathered},
        query::{Filter, Gradient, Sense},
    },
    store::engine::Request,
};

impl TraceStore {
    /// What an agent should know before working on some areas, as plain lines for a model to read,
    /// within `max_tokens` (10 or more) of the o200k tokenizer. Claims and dangers come first.
    ///
    /// ```
    /// # use stigmergy_mcp::{Deposit, Sense, TraceStore, TraceType};
    /// # let store = TraceStore::open(":memory:")?;
    /// store.deposit(Deposit::new("src/", "Generated: edit the schema", "alice", TraceType::Danger))?;
    /// let briefing = store.brief(&Sense::new("src/api.rs"), 600)?;
    /// assert!(briefing.contains("by alice: Generated: edit the schema"));
    /// # Ok::<(), stigmergy_mcp::Error>(())
    /// ```
    pub fn brief(&self, sense: &Sense, max_tokens: usize) -> Result<String> {
        Ok(self.brief_near(sense, max_tokens)?.answer().to_owned())
    }

    pub(crate) fn brief_near(&self, sense: &Sense, max_tokens: usize) -> Result<Briefing> {
        sense.checked_limit()?;
        let areas = self.workspace().areas(&sense.areas)?;
        self.brief_from(&sense.filter, max_tokens, sense.limit, &areas.clone(), |request, files| {
            let files = Vec::from_iter(areas.iter().map(|area| {
                let mut file = files.observe(area.clone());
                files.focus_on_place(&mut file, area.place());
                file
            }));
            self.engine.gather_near(files, sense.radius, request)
        })
    }

    pub(crate) fn brief_under(&self, gradient: &Gradient, max_tokens: usize) -> Result<Briefing> {
        gradient.checked_limit()?;
        let area = self.workspace().area(&gradient.area)?;
        self.brief_from(&gradient.filter(), max_tokens, gradient.limit, &[], |request, _| {
            self.engine.gather_under(area, request)
        })
    }

    /// What an agent that has seen nothing yet is told when it reads a file.
    pub(crate) fn brief_on_read(&self, area: Area) -> Result<Briefing> {
        self.brief_from(
            &Filter::default(),
            limits::BRIEFING_TOKENS,
            None,
            std::slice::from_ref(&area),
            |request, files| {
                let (mut gathered, now) = self.engine.gather_on(files.observe(area.clone()), request)?;
                if let Some(git) = self.workspace().git().filter(|_| gathered.has_footprints()) {
                    briefing::drop_covered_edits(git, &mut gathered, self, now);
                }
                Ok((Gathered { is_unasked: true, ..gathered }, now))
            },
        )
    }

    /// Drops what the disk disproves, and writes down the moves that only content showed, so that they
    /// outlast the next edit. The answer is right without that, so a failure to write is none of its own.
    pub(super) fn settle(&self, gathered: &mut Gathered, files: &mut Files<'_>) {
        let moves = files.settle(gathered);
        if !moves.is_empty() {
            let _ = self.engine.record_moves(moves);
        }
    }

    fn brief_from(
        &self,
        filter: &Filter,
        max_tokens: usize,
        most_notes: Option<usize>,
        with_branches_on: &[Area],
        gather: impl FnOnce(Request, &mut Files<'_>) -> Result<(Gathered, Millis)>,
    ) -> Result<Briefing> {
        if max_tokens < limits::FEWEST_TOKENS {
            return Err(Error::invalid(format!("max_tokens must be {} or more", limits::FEWEST_TOKENS)));
        }
        let mut files = Files::of(self.workspace());
        let (mut gathered, now) = gather(
            Request { filter: filter.clone(), max_tokens, reader: self.caller.conversation().cloned() },
            &mut files,
        )?;
        gathered.most_notes = most_notes;
        self.settle(&mut gathered, &mut files);
        files.place(&mut gathered);
        if gathered.has_footprints() {
            gathered.introduce(&self.team(self.reads_plans()));
        }
        // Someone who filters the notes is searching them, and marks have first call on the room.
        let room = if gathered.entries.is_empty() { max_tokens } else { max_tokens / 2 };
        let git = self
            .workspace()
            .git()
            .filter(|git| git.has_worktree() && !filter.is_search() && !with_branches_on.is_empty());
        let branches =
            git.map(|git| briefing::branches(git, with_branches_on, self, now, room)).unwrap_or_default();
        let max_tokens =
            max_tokens - if branches.text.is_empty() { 0 } else { tokens_in(&branches.text) + 1 };
        let drift = &mut |entry: &Entry| files.drift(entry);
        let reader = Reader { now, branch: self.workspace().branch(), max_tokens, drift };
        Ok(words::compose(&gathered, reader).followed_by(branches))
    }
}
