//! A client's plugin, a file that is all ours.

use super::hooks::{Guards, guard_in};
use crate::{
    PROGRAM,
    clients::{Client, settings::Plugin},
    setup::document::{Parsed, line_end},
};

pub(super) fn is_ours(text: &str) -> bool {
    text.contains(PROGRAM)
}

impl Plugin {
    pub(super) fn add(&self, text: Option<&str>, client: &Client, guards: &Guards) -> Parsed<String> {
        if text.is_some_and(|text| !is_ours(text)) {
            return Err("another plugin has the name of ours".to_owned());
        }
        let (text, arguments) = (text.unwrap_or_default(), format!(r#""hook", "{}""#, client.name));
        let guard = guard_arguments(guards.chosen.or_else(|| guard_in(text)));
        let plugin = self.whole_text().replace(&arguments, &format!("{arguments}{guard}"));
        Ok(plugin.lines().flat_map(|line| [line, line_end(text)]).collect())
    }
}

fn guard_arguments(mode: Option<&str>) -> String {
    mode.map(|mode| format!(r#", "--guard", "{mode}""#)).unwrap_or_default()
}
