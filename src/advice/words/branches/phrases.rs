//! Names, paths and code that other people wrote, made safe and short.

use crate::{
    advice::words::{tokens, tokens::TOKEN},
    base::{
        text::{counted, is_invisible, one_line, without_tags},
        time,
        time::Millis,
    },
    code::diff::Span,
    forecast::{Party, Role},
};

const MOST_SPANS: usize = 5;
const NAME_TOKENS: usize = 30;
const MACHINE_TOKENS: usize = 10;
const PATH_TOKENS: usize = 36;
pub(super) const INTENT_TOKENS: usize = 24;

/// Such as `feat (agent active, committed 4m ago: "Add paging")`.
pub(crate) fn who(party: &Party, now: Millis) -> String {
    let mut state = Vec::new();
    if let Some(host) = party.machine.as_ref().filter(|host| !party.name.contains(&format!("@{host}"))) {
        let first_label = host.chars().take_while(|it| it.is_alphanumeric() || "-_".contains(*it));
        state.push(format!("on {}", clip(&String::from_iter(first_label), MACHINE_TOKENS)));
    }
    state.extend(party.has_landed().then(|| "default branch".to_owned()));
    state.extend((party.role == Role::Remote).then(|| "remote".to_owned()));
    state.extend((party.has_agent && !party.has_landed()).then(|| "agent active".to_owned()));
    let verb = if party.is_committed { "committed" } else { "uncommitted, edited" };
    state.push(format!("{verb} {}", time::ago(now - party.changed_at)));
    let intent =
        party.intent.as_ref().map_or_else(String::new, |it| format!(": {}", quoted(it, INTENT_TOKENS)));
    format!("{} ({}{intent})", name(&party.name), state.join(", "))
}

/// Someone's own sentence, which cannot close its quotes and go on as if in our words.
pub(crate) fn quoted(text: &str, max_tokens: usize) -> String {
    format!("\"{}\"", clip(text, max_tokens).replace(['"', '“', '”'], "'"))
}

/// Such as `a, b and c`, with a count in place of those beyond the first few.
pub(crate) fn listed(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut named = Vec::new();
    for item in items {
        if !named.contains(&item) {
            named.push(item);
        }
    }
    let unnamed = named.split_off(most.min(named.len())).len();
    named.extend((unnamed > 0).then(|| format!("{unnamed} more")));
    match named.split_last() {
        Some((last, earlier)) if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
        _ => named.concat(),
    }
}

pub(crate) fn tokens_in(text: &str) -> usize {
    tokens::cost(text).div_ceil(TOKEN)
}

/// One word, which cannot end our part of a line or add to it.
pub(crate) fn name(text: &str) -> String {
    clip(text, NAME_TOKENS).replace([' ', ':'], "_")
}

/// A long path keeps its end, which says more than its start.
pub(crate) fn path(text: &str) -> String {
    let text = without_tags(&one_line(text)).into_owned();
    let mut ends = text.char_indices().map(|(start, _)| &text[start..]);
    let end =
        ends.find(|end| end.len() < 400 && tokens::cost(end) <= PATH_TOKENS * TOKEN).unwrap_or_default();
    let shown = if end.len() < text.len() { format!("…{end}") } else { end.to_owned() };
    if shown.contains([' ', ':']) { format!("\"{}\"", shown.replace('"', "'")) } else { shown }
}

pub(crate) fn span(Span { from, to }: Span) -> String {
    if from == to { from.to_string() } else { format!("{from}-{to}") }
}

/// ` at 3, 10-12`, or nothing.
pub(crate) fn places(spans: &[Span]) -> String {
    let mut listed: Vec<String> = spans.iter().take(MOST_SPANS).map(|it| span(*it)).collect();
    let more = spans.len().saturating_sub(MOST_SPANS);
    listed.extend((more > 0).then(|| counted(more as u64, "more place")));
    if listed.is_empty() { String::new() } else { format!(" at {}", listed.join(", ")) }
}

/// A line of code with its indentation, and nothing that moves a cursor or hides text.
pub(crate) fn code(text: &str) -> String {
    let visible = text.replace('\t', "    ").replace(|it: char| it.is_whitespace(), " ");
    visible.replace(is_invisible, "")
}

pub(super) fn clip(text: &str, max_tokens: usize) -> String {
    cut(&without_tags(&one_line(text)), max_tokens)
}

pub(super) fn cut(text: &str, max_tokens: usize) -> String {
    let fits = |end: usize| tokens::cost(&text[..end]) <= max_tokens * TOKEN;
    if fits(text.len()) {
        return text.to_owned();
    }
    let ends: Vec<usize> = text.char_indices().map(|(end, _)| end).collect();
    format!("{}…", &text[..ends[ends.partition_point(|end| fits(*end)).saturating_sub(1)]])
}
