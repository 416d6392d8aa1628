//! Help with an area that a person is typing: completions, and a warning where it may not mean what they think.

use serde::Serialize;

use super::{
    Map,
    tree::{NodeKind, Places},
};
use crate::{advice::files::Files, base::text::fold, notes::anchor::Place};

const MOST_COMPLETIONS: usize = 12;

#[derive(Serialize)]
pub(super) struct Advice {
    completions: Vec<String>,
    warning: Option<String>,
}

pub(super) fn advise(map: &Map, text: &str) -> Advice {
    let (listing, text) = (map.files().get().0, text.trim());
    let places = Places::new(&listing.tree);
    let spelled = |id| match places.node(id) {
        node if node.sort == NodeKind::Folder => format!("{}/", node.path),
        node => node.path.clone(),
    };
    let completions =
        listing.tree.containing(&fold(text), MOST_COMPLETIONS).into_iter().map(spelled).collect();
    let area = map.store.workspace().area(text).ok().filter(|_| text != "*");
    let warning = area.and_then(|area| {
        let (path, is_known) = (area.path(), places.find(area.key()).is_some());
        if text.contains('*') && area.is_inside() {
            let whole = if area.is_whole_project() { "the whole project" } else { path };
            Some(format!("Patterns are not matched, so this would be a note on {whole}."))
        } else if is_known {
            let (place, code) = (Place::parse(area.place())?, Files::of(map.store.workspace()).code(&area)?);
            let sort = if matches!(place, Place::Lines(_)) { "line" } else { "definition of" };
            let missing = || format!("{path} has no {sort} {}.", area.place().trim_start_matches([':', '#']));
            place.lines_in(&code).is_none().then(missing)
        } else if text.contains(',') {
            Some("This would be one area with a comma in its name. Leave a note on each instead.".into())
        } else if area.is_inside() && path.contains(['/', '.']) {
            let nearest =
                listing.tree.most_like(area.key()).map(|id| format!(" Did you mean {}?", spelled(id)));
            Some(format!("This worktree has no {path}.{}", nearest.unwrap_or_default()))
        } else {
            None
        }
    });
    Advice { completions, warning }
}
