//! Sends a call on another project's files to that project's store.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use super::{OpenOptions, TraceStore};
use crate::{
    base::{
        error::{Error, ErrorKind, Result},
        limits,
        text::for_model,
    },
    project::location::Locator,
};

/// The stores of other projects that a process has met, by their roots.
pub(super) struct Neighbours {
    own: Locator,
    options: OpenOptions,
    opened: Mutex<HashMap<PathBuf, TraceStore>>,
}

/// The store for a call's first area.
pub(crate) struct Routed {
    pub(crate) store: TraceStore,
    /// Names the areas that belong to yet another store, and were taken out of the call.
    pub(crate) remark: Option<String>,
}

impl Routed {
    /// For a call that is all or nothing.
    pub(crate) fn whole(self) -> Result<TraceStore> {
        self.remark
            .map_or(Ok(self.store), |remark| Err(Error::invalid(format!("Nothing was done. {remark}"))))
    }
}

impl TraceStore {
    pub(crate) fn with_neighbours(mut self, own: Locator, options: OpenOptions) -> Self {
        self.neighbours = Some(Arc::new(Neighbours { own, options, opened: Mutex::default() }));
        self
    }

    /// Respells the areas for the store that it gives.
    pub(crate) fn for_areas(&self, areas: &mut Vec<String>) -> Result<Routed> {
        limits::check_count("areas (area and also)", areas.len(), limits::AREAS_PER_CALL)?;
        let (mut first, mut left_out) = (None, Vec::new());
        for mut text in std::mem::take(areas) {
            let given = text.clone();
            let store = self.for_area(&mut text)?;
            let root = store.workspace().root().map(PathBuf::from);
            if first.get_or_insert(store).workspace().root() == root.as_deref() {
                areas.push(text);
            } else {
                left_out.push(given);
            }
        }
        let remark = (!left_out.is_empty()).then(|| {
            format!(
                "These belong to another repository's store, so give them in a call of their own: {}",
                for_model(&left_out.join(", "), 300)
            )
        });
        Ok(Routed { store: first.unwrap_or_else(|| self.clone()), remark })
    }

    pub(crate) fn for_area(&self, text: &mut String) -> Result<Self> {
        let mut here = self.clone();
        let neighbours = self.neighbours.as_ref().filter(|_| !here.caller.workspace.finds_own(text));
        let Some(neighbours) = neighbours else { return Ok(here) };
        // The call itself reports an area that is not valid.
        let area = self.workspace().area(text).ok().filter(|area| !area.is_whole_project());
        let Some((path, area)) = area.and_then(|area| Some((self.workspace().path_of(&area)?, area))) else {
            return Ok(here);
        };
        let Some((owner, location)) = neighbours.own.other_owner_of(&path)? else { return Ok(here) };
        *text = format!("{}{}", path.display(), area.place());
        let root = owner.workspace.root().map(PathBuf::from).unwrap_or_default();
        let mut opened = neighbours.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if !opened.contains_key(&root) {
            let mut options = neighbours.options.clone().for_another_project();
            options.use_saved_token(&owner, &location);
            opened.insert(root.clone(), options.open_at(location, owner.workspace)?);
        }
        Ok(self.visiting(&opened[&root]))
    }

    /// For a call that names a trace by its id: here, or else in a store that an earlier call has met.
    pub(crate) fn wherever_found<T>(&self, call: impl Fn(&Self) -> Result<T>) -> Result<T> {
        let is_missing =
            |result: &Result<T>| result.as_ref().is_err_and(|it| it.kind() == ErrorKind::NotFound);
        let here = call(self);
        let Some(neighbours) = self.neighbours.as_ref().filter(|_| is_missing(&here)) else {
            return here;
        };
        let opened = neighbours.opened.lock().unwrap_or_else(PoisonError::into_inner);
        opened
            .values()
            .map(|other| call(&self.visiting(other)))
            .find(|there| !is_missing(there))
            .unwrap_or(here)
    }

    fn visiting(&self, other: &Self) -> Self {
        Self {
            engine: other.engine.clone(),
            caller: other.caller.acting_like(&self.caller),
            neighbours: None,
        }
    }
}
