//! Gathers marks for a caller that asks for a briefing.

use super::{Engine, gather::Gatherer, unsaved::Unsaved};
use crate::{
    base::{error::Result, time::Millis},
    notes::{
        agent_id::AgentId,
        area::Area,
        mark::{Gathered, Mark},
        observation::File,
        query::Filter,
        scope::Scope,
    },
    store::db::Tx,
};

/// What every briefing is asked with.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Request {
    pub(crate) filter: Filter,
    pub(crate) max_tokens: usize,
    /// A conversation is shown its own notes, having asked, but not its own claims and edits.
    pub(crate) reader: Option<AgentId>,
}

impl Engine {
    /// What a hook would gather for an agent that reads this file and has seen nothing.
    pub(crate) fn gather_on(&self, file: &File, request: &Request) -> Result<(Gathered, Millis)> {
        self.gather(request, |tx, gatherer| gatherer.on_and_above(tx, std::slice::from_ref(file)))
    }

    pub(crate) fn gather_near(
        &self,
        files: &[File],
        radius: usize,
        request: &Request,
    ) -> Result<(Gathered, Millis)> {
        let scope = |of: &dyn Fn(&Area) -> Scope| Scope::union(files.iter().map(|file| of(&file.area)));
        self.gather(request, |tx, gatherer| {
            gatherer.on_and_above(tx, files)?;
            gatherer.in_focus(tx, files)?;
            gatherer.inside(tx, &scope(&Scope::below))?;
            let folders = files.iter().filter(|file| file.content.is_none());
            gatherer
                .footprints_inside(tx, &Scope::union(folders.map(|folder| Scope::below(&folder.area))))?;
            if radius > 0 {
                gatherer.near(
                    tx,
                    &scope(&|area| Scope::around(area, radius)),
                    &scope(&Scope::overlapping),
                )?;
            }
            Ok(())
        })
    }

    pub(crate) fn gather_under(&self, area: &Area, request: &Request) -> Result<(Gathered, Millis)> {
        let scope = Scope::union([Scope::prefixed_by(area), Scope::exactly(area.key())]);
        self.gather(request, |tx, gatherer| {
            gatherer.inside(tx, &scope)?;
            gatherer.footprints_inside(tx, &scope)?;
            gatherer.warnings_above(tx, area)
        })
    }

    fn gather(
        &self,
        Request { filter, max_tokens, reader }: &Request,
        gather: impl FnOnce(&mut Tx<'_>, &mut Gatherer<'_>) -> Result<()>,
    ) -> Result<(Gathered, Millis)> {
        let wanted = |mark: &Mark| {
            matches!(mark, Mark::Trace(_)) || reader.as_ref().is_none_or(|reader| !reader.is(&mark.holder()))
        };
        let unsaved = Unsaved::default();
        self.read(|tx| {
            let mut gatherer = Gatherer::new(filter, *max_tokens, &unsaved, &wanted);
            gather(tx, &mut gatherer).map(|()| (gatherer.gathered, tx.now))
        })
    }
}
