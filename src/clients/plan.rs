//! The step in progress in an agent's own plan or to-do list.

use std::{fs, path::PathBuf};

use super::{payload::Payload, side_files};

const MOST_TASKS: usize = 200;

/// The plan after a call that changed it.
#[derive(Debug, PartialEq)]
pub(crate) enum Plan {
    /// The call gave the whole plan, with this step in progress.
    Given(Option<String>),
    /// The call gave only the id of the task that it changed. The folder has a JSON file for each task.
    Stored {
        folder: PathBuf,
        changed: String,
        /// The agent's name in a list that it shares with others, whose tasks are no part of its plan.
        owner: Option<String>,
    },
}

impl Plan {
    /// `list` names the steps in the tool's input, and `text` the wording of each.
    pub(super) fn given(input: &Payload<'_>, list: &str, text: &str) -> Self {
        Self::Given(input.objects(list).iter().find_map(|step| in_progress(step, text)))
    }

    /// The step in progress, as the model worded it. It may read files.
    pub(crate) fn step(&self) -> Option<String> {
        match self {
            Self::Given(step) => step.clone(),
            Self::Stored { folder, changed, owner } => {
                let changed = folder.join(format!("{changed}.json"));
                let others = fs::read_dir(folder).ok()?.flatten().take(MOST_TASKS).map(|entry| entry.path());
                [changed.clone()].into_iter().chain(others).find_map(|file| {
                    let text = side_files::start(&file)?;
                    let task = Payload::parse(&text);
                    let is_own = |name: &String| task.text("owner").map_or(file == changed, |it| it == *name);
                    in_progress(&task, "subject").filter(|_| owner.as_ref().is_none_or(is_own))
                })
            }
        }
    }
}

fn in_progress(step: &Payload<'_>, text: &str) -> Option<String> {
    (step.text("status")?.replace('-', "_") == "in_progress").then(|| step.text(text)).flatten()
}
