//! Finds our hook in the settings that a running client obeys.

use std::path::Path;

use jsonc_parser::{ParseOptions, cst::CstRootNode};
use serde_json::Value;

use super::{TurnReports, Variables, event::Event, side_files};
use crate::{PROGRAM, notes::event::TurnSignal, project::Workspace};

impl Event {
    /// Whether hooks will learn of each of the model's turns. It may read files, so ask it once in a
    /// conversation.
    pub(crate) fn expects_boundaries(&self, workspace: &Workspace, variables: Variables<'_>) -> bool {
        match &self.client.hooks.turn_reports {
            TurnReports::Never => false,
            TurnReports::InEachEvent => matches!(self.turn, TurnSignal::Within(_)),
            TurnReports::Event { name, files } => {
                self.name == *name || files(workspace, variables).iter().any(|file| has_our_hook(file, name))
            }
        }
    }
}

fn has_our_hook(file: &Path, event: &str) -> bool {
    let text = side_files::start(file).unwrap_or_default();
    let parsed = CstRootNode::parse(text.trim_start_matches('\u{feff}'), &ParseOptions::default());
    let settings = parsed.ok().and_then(|root| root.to_serde_value()).unwrap_or_default();
    !handlers(&settings["hooks"][event]).is_empty()
}

/// One of our handlers.
pub(crate) struct HookHandler {
    /// The position of its group under its event, or its own where there are no groups.
    pub(crate) group: String,
    /// The keys from there to the handler.
    pub(crate) inside: Vec<String>,
    pub(crate) is_alone: bool,
    pub(crate) matcher: Option<Value>,
    pub(crate) command: String,
}

/// Our handlers in an event's list.
pub(crate) fn handlers(groups: &Value) -> Vec<HookHandler> {
    let mut found = Vec::new();
    for (group, entry) in groups.as_array().into_iter().flatten().enumerate() {
        let grouped = entry["hooks"].as_array();
        let all = grouped.map_or(std::slice::from_ref(entry), Vec::as_slice);
        for (position, handler) in all.iter().enumerate() {
            let command = handler["command"].as_str().filter(|command| runs_our_hook(command));
            found.extend(command.map(|command| HookHandler {
                group: group.to_string(),
                inside: grouped.map(|_| vec!["hooks".to_owned(), position.to_string()]).unwrap_or_default(),
                is_alone: all.len() == 1,
                matcher: entry.get("matcher").cloned(),
                command: command.to_owned(),
            }));
        }
    }
    found
}

fn runs_our_hook(command: &str) -> bool {
    // A backslash is more likely in a Windows path than before a special character.
    let command = command.replace('\\', "/");
    let mut words = shlex::Shlex::new(&command).skip_while(|word| word == "env" || word.contains('='));
    words.next().is_some_and(|first| is_our_program(&first)) && words.any(|word| word == "hook")
}

pub(crate) fn is_our_program(path: &str) -> bool {
    path.rsplit(['/', '\\']).next().is_some_and(|name| name.strip_suffix(".exe").unwrap_or(name) == PROGRAM)
}
