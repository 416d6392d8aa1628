//! One conflict of the forecast, with its code.

use std::sync::Arc;

use serde::Serialize;

use crate::{
    advice::words::lines as words,
    forecast::{
        lines::Lines,
        panes::Pane,
        report::{BrokenUse, Finding},
    },
};

#[derive(Clone, Default, Hash, Serialize)]
pub(crate) struct Conflict {
    /// It stays the same while lines are added above, so that a link to the conflict keeps working.
    pub(super) id: String,
    /// For a broken use, the line that has the use comes first.
    pub(crate) between: [String; 2],
    pub(crate) path: String,
    pub(crate) kind: &'static str,
    /// The lines in the first one's copy.
    pub(crate) from: Option<usize>,
    pub(crate) to: Option<usize>,
    /// The definition around it or, for a broken use, what happens to the name.
    pub(crate) about: Option<String>,
    pub(crate) is_quiet: bool,
    #[serde(skip)]
    pub(super) sides: Option<Arc<Sides>>,
}

/// The first line's version, the base and the second line's version.
#[derive(Clone, Hash, Serialize)]
pub(super) struct Sides {
    paths: [String; 3],
    panes: [Pane; 3],
}

impl Conflict {
    /// The same for all conflicts of one kind between two lines in one file.
    pub(crate) fn subject(&self) -> String {
        let [one, other] = &self.between;
        [one.min(other), one.max(other), &self.path, self.kind].join("\0")
    }

    /// Whether it is in this file, and one of these lines has a part in it.
    pub(crate) fn concerns(&self, path: &str, lines: &[String; 2]) -> bool {
        self.path == path && self.between.iter().any(|name| lines.contains(name))
    }

    /// What git will stop at comes first.
    pub(super) fn rank(&self) -> impl Ord {
        (self.is_quiet, self.kind == "use", &self.path)
    }

    pub(super) fn of_use(lines: &Lines, broken: &BrokenUse) -> Self {
        let BrokenUse { name, user, remover, path, line, defined_in, .. } = broken;
        Self {
            id: String::new(),
            between: [user.name.clone(), remover.name.clone()],
            path: path.clone(),
            kind: "use",
            from: Some(*line),
            to: Some(*line),
            about: Some(format!("{} {}", remover.name, words::uses::change(broken, name))),
            is_quiet: false,
            sides: Some(Arc::new(Sides {
                paths: [path, defined_in, defined_in].map(String::clone),
                panes: lines.panes_of_use(broken),
            })),
        }
    }

    pub(super) fn in_text(lines: &Lines, name: &str, finding: &Finding) -> Self {
        let Finding { with, path, their_path, base, is_quiet, conflict, .. } = finding;
        let paths = [path, &base.path, their_path.as_ref().unwrap_or(path)].map(String::clone);
        Self {
            id: String::new(),
            between: [name.to_owned(), with.name.clone()],
            path: path.clone(),
            kind: conflict.kind.name(),
            from: conflict.span.map(|span| span.from),
            to: conflict.span.map(|span| span.to),
            about: conflict.within.as_ref().map(|name| format!("in {name}")),
            is_quiet: *is_quiet,
            sides: lines.panes(name, finding).map(|panes| Arc::new(Sides { paths, panes })),
        }
    }
}
