//! OpenCode's plugin, a file that is all ours.

use super::hooks::{Guards, guard_in};
use crate::{
    PROGRAM,
    hooks::OPENCODE_PLUGIN,
    setup::document::{Parsed, line_end},
};

const ARGUMENTS: &str = r#""hook", "opencode""#;

pub(super) fn is_ours(text: &str) -> bool {
    text.contains(PROGRAM)
}

pub(super) fn add(text: Option<&str>, guards: &Guards) -> Parsed<String> {
    if text.is_some_and(|text| !is_ours(text)) {
        return Err("another plugin has the name of ours".to_owned());
    }
    let text = text.unwrap_or_default();
    let guard = guards.chosen.or_else(|| guard_in(text)).map(|mode| format!(r#", "--guard", "{mode}""#));
    let plugin = OPENCODE_PLUGIN.replace(ARGUMENTS, &format!("{ARGUMENTS}{}", guard.unwrap_or_default()));
    Ok(plugin.lines().flat_map(|line| [line, line_end(text)]).collect())
}
