//! What this clone knows of origin, by which it judges what another clone has published.

use std::{collections::HashMap, hash::Hash};

use serde::{Serialize, de::DeserializeOwned};

use super::{Lines, process::Found};
use crate::{base::time::Millis, forecast::report::Incomplete, notes::shared_branch::SharedBranch};

impl Lines {
    /// The tip of origin's branch of this name as it was last fetched, and that commit's time.
    pub(super) fn at_origin(&self, branch: &str) -> Found<Option<(String, Millis)>> {
        let list = || {
            let format = "--format=%(refname:lstrip=3) %(objectname) %(committerdate:unix)";
            let listed = self.source.ask(&["for-each-ref", format, "refs/remotes/origin"], "")?;
            let tip = |line: &str| {
                let [name, id, seconds] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
                Some((name.to_owned(), (id.to_owned(), seconds.parse::<Millis>().ok()?.saturating_mul(1000))))
            };
            Ok(listed.lines().filter_map(tip).collect::<HashMap<_, _>>())
        };
        // Thousands of branches are slow to load, so each answer is kept by itself too.
        self.until_refs_move(&("at origin", branch), || {
            Ok(self.until_refs_move(&"origin", list)?.remove(branch))
        })
    }

    pub(super) fn trunk_at_origin(&self) -> Found<Option<(String, Millis)>> {
        self.default_branch().map_or(Ok(None), |name| self.at_origin(name))
    }

    /// Whether the other clone has commits of the default branch that this one has yet to fetch.
    pub(super) fn is_behind(&self, shared: &SharedBranch) -> Found<bool> {
        let Some((id, time)) = &shared.trunk else { return Ok(false) };
        // A shallow clone lacks older commits too, even of the same second.
        let is_later = |own_time: Millis| own_time < *time || own_time == *time && self.source.depth == 0;
        let may_be_newer =
            self.trunk_at_origin()?.is_some_and(|(own, own_time)| own != *id && is_later(own_time));
        Ok(may_be_newer && self.first_known(std::slice::from_ref(id))?.is_none())
    }

    /// Whether the branch has moved on at origin since its commits were pushed there.
    pub(super) fn is_overtaken(&self, shared: &SharedBranch) -> Found<bool> {
        let is_later =
            |(id, time): (String, Millis)| !shared.commits.contains(&id) && time > shared.committed_at;
        Ok(shared.is_pushed && self.at_origin(&shared.name)?.is_some_and(is_later))
    }

    pub(super) fn first_known(&self, commits: &[String]) -> Found<Option<String>> {
        self.until_refs_move(&("known", commits), || {
            for id in commits {
                match self.source.commit(&format!("{id}^{{commit}}")) {
                    Err(Incomplete::MissingObject) => {}
                    found => return found.map(|_| Some(id.clone())),
                }
            }
            Ok(None)
        })
    }

    /// What this clone lacks comes with a fetch, which moves a ref.
    pub(super) fn until_refs_move<T: Serialize + DeserializeOwned>(
        &self,
        question: &impl Hash,
        find: impl FnOnce() -> Found<T>,
    ) -> Found<T> {
        match self.survey.stamp.digest() {
            Some(stamp) => self.source.cache.remember(&(question, stamp), find),
            None => find(),
        }
    }
}
