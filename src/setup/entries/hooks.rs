//! The entries that run our hook: `hooks`, an event, a group with a matcher, and its handlers.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::server::option;
use crate::{
    PROGRAM,
    clients::{installed, installed::HookHandler, settings::HookEntries},
    notes::observation::Guard,
    setup::document::{Document, Parsed},
};

/// The `--guard` for each event, carried from one of a client's files to the next.
pub(in crate::setup) struct Guards {
    /// The mode given to `init --guard`, which overrides any in the files.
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

/// The words of the endings that only keep a missing or failing program from holding up the client.
const FORGIVING_WORDS: [&str; 6] = [";", "||", "exit", "0", "true", "2>/dev/null"];

impl HookHandler {
    /// The command's words, without an ending such as `; exit 0`.
    fn own_words(&self) -> Vec<String> {
        let line = self.command.replace(';', " ; ").replace("--guard=", "--guard ");
        let mut words = Vec::from_iter(line.split_whitespace().map(str::to_owned));
        while words.pop_if(|word| FORGIVING_WORDS.contains(&word.as_str())).is_some() {}
        words
    }

    /// Whether the user has added anything but a guard to our command.
    fn is_extended(&self) -> bool {
        let is_name = |word: &str| word.chars().all(|letter| letter.is_ascii_lowercase());
        match Vec::from_iter(self.own_words().iter().map(String::as_str))[..] {
            [_, "hook", client] => !is_name(client),
            [_, "hook", client, "--guard", mode] => !is_name(client) || !is_name(mode),
            _ => true,
        }
    }

    /// Whether the user has joined a command of their own to ours.
    fn does_more(&self) -> bool {
        self.own_words().iter().any(|word| word == ";" || word.contains("&&"))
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
    /// A full path to the program stays only in personal settings, since it would fail for teammates.
    pub(super) fn add(&self, document: &mut Document, guards: &mut Guards, is_personal: bool) -> Parsed {
        if self.is_flat && document.get(&["version"]).is_none() {
            document.set(&["version"], Some(&json!(1)))?;
        }
        document.object(&["hooks"])?;
        let guard_in_file =
            self.all().flat_map(|(event, _)| handlers(document, event)).find_map(|it| it.guard());
        for (event, matcher) in self.all() {
            document.array(&["hooks", event])?;
            let written = handlers(document, event).first().map_or(guard_in_file, HookHandler::guard);
            let guard =
                guards.settle(event, written).map(|mode| format!(" --guard {mode}")).unwrap_or_default();
            let arguments = format!("hook {}{guard}{}", self.client, self.ending());
            self.add_to_event(document, event, matcher.map(Value::from), &arguments, is_personal)?;
        }
        Ok(())
    }

    /// Edits in place or appends, because Codex remembers its approval of a hook by position.
    fn add_to_event(
        &self,
        document: &mut Document,
        event: &str,
        matcher: Option<Value>,
        arguments: &str,
        is_personal: bool,
    ) -> Parsed {
        // An event may have several entries, each with its own matcher.
        let others: Vec<Option<Value>> = self
            .all()
            .filter(|(name, _)| *name == event)
            .map(|(_, other)| other.map(Value::from))
            .filter(|other| *other != matcher)
            .collect();
        let for_this_entry = |document: &Document| -> Vec<HookHandler> {
            handlers(document, event)
                .into_iter()
                .filter(|handler| !others.contains(&handler.matcher))
                .collect()
        };
        while let [_, .., repeat] = &for_this_entry(document)[..] {
            repeat.remove(document, event)?;
        }
        let timeout = (self.timeout)(event);
        let mut command = format!("{PROGRAM} {arguments}");
        if let Some(handler) = for_this_entry(document).pop() {
            if handler.is_extended() {
                command.clone_from(&handler.command);
            } else if let Some(program) = handler.command.split_whitespace().next().filter(|_| is_personal) {
                command = format!("{program} {arguments}");
            }
            if handler.is_alone || handler.matcher == matcher {
                document.set(&["hooks", event, &handler.group, "matcher"], matcher.as_ref())?;
                let field = |name| [handler.path(event), vec![name]].concat();
                if document.get(&field("timeout")).and_then(Value::as_u64).is_some_and(|it| it < timeout) {
                    document.set(&field("timeout"), Some(&json!(timeout)))?;
                }
                return document.set(&field("command"), Some(&json!(command)));
            }
            handler.remove(document, event)?;
        }
        let mut entry = json!({"type": "command", "command": command, "timeout": timeout});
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
            while let Some(handler) = handlers(document, event).into_iter().rfind(|it| !it.does_more()) {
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

pub(in crate::setup) fn handlers(document: &Document, event: &str) -> Vec<HookHandler> {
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
