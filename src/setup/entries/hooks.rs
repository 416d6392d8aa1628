//! The entries that run our hook: `hooks`, an event, a group with a matcher, and its handlers.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::server::option;
use crate::{
    PROGRAM,
    clients::{
        installed,
        installed::Handler,
        settings::{ENDING, HookEntries, RELEASED_ENDINGS},
    },
    notes::observation::Guard,
    setup::document::{Document, Parsed},
};

/// The `--guard` for each event, carried from one of a client's files to the next.
pub(in crate::setup) struct Guards {
    /// From `init --guard`. It comes before anything in the files.
    pub(in crate::setup) chosen: Option<&'static str>,
    earlier: BTreeMap<&'static str, &'static str>,
}

impl Guards {
    pub(in crate::setup) fn new(chosen: Option<&str>) -> Self {
        Self { chosen: chosen.and_then(known_mode), earlier: BTreeMap::new() }
    }

    fn settle(&mut self, event: &'static str, written: Option<&'static str>) -> Option<&'static str> {
        let guard = self.chosen.or(written).or_else(|| self.earlier.get(event).copied());
        self.earlier.extend(guard.map(|guard| (event, guard)));
        guard
    }
}

/// Which of a client's entries to add.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Essential,
    All,
}

/// How one file is written.
pub(super) struct Manner {
    pub(super) extent: Extent,
    /// Whether a full path to the program stays. In a shared file it would fail for teammates.
    pub(super) keeps_path: bool,
}

impl Handler {
    /// Whether the user has added anything but a guard to our command.
    fn is_extended(&self) -> bool {
        let mut endings = RELEASED_ENDINGS.into_iter().chain([ENDING]);
        let line = endings.find_map(|ending| self.command.strip_suffix(ending)).unwrap_or(&self.command);
        let line = line.replace("--guard=", "--guard ");
        let is_name = |word: &str| word.chars().all(|letter| letter.is_ascii_lowercase());
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, "hook", client] => !is_name(client),
            [_, "hook", client, "--guard", mode] => !is_name(client) || !is_name(mode),
            _ => true,
        }
    }

    /// Whether it is anything but a command that some `init` writes.
    pub(in crate::setup) fn is_customised(&self) -> bool {
        self.is_extended() || self.command.split_whitespace().next() != Some(PROGRAM)
    }

    fn guard(&self) -> Option<&'static str> {
        guard_in(&self.command)
    }

    pub(in crate::setup) fn path<'a>(&'a self, event: &'a str) -> Vec<&'a str> {
        ["hooks", event, &self.group].into_iter().chain(self.inside.iter().map(String::as_str)).collect()
    }

    fn remove(&self, document: &mut Document, event: &str) -> Parsed {
        let path = self.path(event);
        document.set(if self.is_alone { &path[..3] } else { &path }, None)
    }
}

impl HookEntries {
    pub(super) fn add(&self, document: &mut Document, guards: &mut Guards, manner: &Manner) -> Parsed {
        if self.is_flat && document.get(&["version"]).is_none() {
            document.set(&["version"], Some(&json!(1)))?;
        }
        document.object(&["hooks"])?;
        let guard_in_file =
            self.all().flat_map(|(event, _)| handlers(document, event)).find_map(|it| it.guard());
        for (event, matcher) in
            self.all().filter(|entry| manner.extent == Extent::All || self.essential.contains(entry))
        {
            document.array(&["hooks", event])?;
            let written = handlers(document, event).first().map_or(guard_in_file, Handler::guard);
            let guard =
                guards.settle(event, written).map(|mode| format!(" --guard {mode}")).unwrap_or_default();
            let arguments = format!("hook {}{guard}", self.client);
            if manner.extent == Extent::All || !self.is_as_released(document, event, matcher, &arguments) {
                self.add_to_event(document, event, matcher.map(Value::from), &arguments, manner)?;
            }
        }
        Ok(())
    }

    fn is_as_released(
        &self,
        document: &Document,
        event: &str,
        matcher: Option<&str>,
        arguments: &str,
    ) -> bool {
        handlers(document, event).iter().any(|handler| {
            let written = handler.matcher.as_ref().and_then(Value::as_str);
            let ending = handler.command.strip_prefix(&format!("{PROGRAM} {arguments}"));
            (written == matcher || written.is_some_and(|written| self.released_matchers.contains(&written)))
                && (handler.is_extended()
                    || ending.is_some_and(|it| it == ENDING || RELEASED_ENDINGS.contains(&it)))
        })
    }

    /// Edits in place or appends, because Codex remembers its approval of a hook by position.
    fn add_to_event(
        &self,
        document: &mut Document,
        event: &str,
        matcher: Option<Value>,
        arguments: &str,
        manner: &Manner,
    ) -> Parsed {
        // An event may have several entries, each with its own matcher.
        let others: Vec<Option<Value>> = self
            .all()
            .filter(|(name, _)| *name == event)
            .map(|(_, other)| other.map(Value::from))
            .filter(|other| *other != matcher)
            .collect();
        let for_this_entry = |document: &Document| -> Vec<Handler> {
            handlers(document, event)
                .into_iter()
                .filter(|handler| !others.contains(&handler.matcher))
                .collect()
        };
        while let [_, .., repeat] = &for_this_entry(document)[..] {
            repeat.remove(document, event)?;
        }
        let mut command = format!("{PROGRAM} {arguments}{ENDING}");
        if let Some(handler) = for_this_entry(document).pop() {
            if handler.is_extended() {
                command.clone_from(&handler.command);
            } else if let Some(program) =
                handler.command.split_whitespace().next().filter(|_| manner.keeps_path)
            {
                command = format!("{program} {arguments}{ENDING}");
            }
            if handler.is_alone || handler.matcher == matcher {
                document.set(&["hooks", event, &handler.group, "matcher"], matcher.as_ref())?;
                return document.set(&[handler.path(event), vec!["command"]].concat(), Some(&json!(command)));
            }
            handler.remove(document, event)?;
        }
        let mut entry = json!({"type": "command", "command": command, "timeout": self.timeout});
        if !self.is_flat {
            let matcher = matcher.map(|matcher| ("matcher".to_owned(), matcher));
            entry = matcher.into_iter().chain([("hooks".to_owned(), json!([entry]))]).collect();
        }
        match document.array(&["hooks", event])?.map(Vec::len) {
            Some(end) => document.set(&["hooks", event, &end.to_string()], Some(&entry)),
            None => document.set(&["hooks", event], Some(&json!([entry]))),
        }
    }

    pub(super) fn remove(&self, document: &mut Document, original: Option<&Document>) -> Parsed {
        let events = document.get(&["hooks"]).and_then(Value::as_object).into_iter().flat_map(Map::keys);
        let ours: Vec<String> =
            events.filter(|event| !handlers(document, event).is_empty()).cloned().collect();
        for event in &ours {
            while let Some(handler) =
                handlers(document, event).into_iter().rfind(|it| !does_more(&it.command))
            {
                handler.remove(document, event)?;
            }
            document.prune(&["hooks", event], original)?;
            document.prune(&["hooks"], original)?;
        }
        let had_version = original.is_some_and(|original| original.get(&["version"]).is_some());
        if self.is_flat && !ours.is_empty() && !had_version && document.get(&["hooks"]).is_none() {
            document.set(&["version"], None)?;
        }
        Ok(())
    }
}

pub(in crate::setup) fn handlers(document: &Document, event: &str) -> Vec<Handler> {
    document.get(&["hooks", event]).map(installed::handlers).unwrap_or_default()
}

/// The mode after `--guard`, in a command line or in the plugin's list of arguments.
pub(in crate::setup) fn guard_in(text: &str) -> Option<&'static str> {
    let words = text.split(|character: char| !character.is_ascii_alphabetic() && character != '-');
    let mode = option(&words.filter(|word| !word.is_empty()).collect::<Vec<_>>(), "--guard")?;
    known_mode(mode)
}

fn known_mode(mode: &str) -> Option<&'static str> {
    Guard::BY_NAME.into_iter().map(|(name, _)| name).find(|name| *name == mode)
}

/// Whether the user has joined a command of their own to ours.
fn does_more(command: &str) -> bool {
    let command = command.trim_end_matches(ENDING);
    command.contains(';') || command.contains("&&")
}
