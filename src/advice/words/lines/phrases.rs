//! Names, paths and code that other people wrote, made safe and short.

use crate::{
    advice::words::{tokens, tokens::TOKEN},
    base::{
        text::{counted, is_invisible, one_line, without_tags},
        time,
        time::Millis,
    },
    code::diff::Span,
    forecast::report::{Author, Role},
};

const MOST_SPANS: usize = 5;
const NAME_TOKENS: usize = 30;
const MACHINE_TOKENS: usize = 10;
const PATH_TOKENS: usize = 36;
const INTENT_TOKENS: usize = 24;

/// `feat (committed 4m ago, agent active)`, then `detail`, then the intent, which is someone's own text.
pub(crate) fn who(author: &Author, now: Millis, detail: &str) -> String {
    let ago = time::ago(now - author.changed_at);
    let state = match (author.is_committed, author.role) {
        (false, _) => format!("uncommitted, edited {ago}"),
        (true, Role::Default) => format!("default branch, committed {ago}"),
        (true, Role::Local | Role::Far) => format!("committed {ago}"),
        (true, Role::Remote) => format!("remote, committed {ago}"),
    };
    let agent = if author.has_agent { ", agent active" } else { "" };
    let intent =
        author.intent.as_ref().map_or_else(String::new, |it| format!(": {}", clip(it, INTENT_TOKENS)));
    let machine = author
        .machine
        .as_ref()
        .filter(|host| !author.name.contains(&format!("@{host}")))
        .map_or_else(String::new, |host| {
            let first_label = host.chars().take_while(|it| it.is_alphanumeric() || "-_".contains(*it));
            format!("on {}, ", clip(&String::from_iter(first_label), MACHINE_TOKENS))
        });
    format!("{} ({machine}{state}{agent}){detail}{intent}", name(&author.name))
}

/// One word, which cannot end our part of a line or add to it.
pub(super) fn name(text: &str) -> String {
    clip(text, NAME_TOKENS).replace([' ', ':'], "_")
}

/// A long path keeps its end, which says more than its start.
pub(super) fn path(text: &str) -> String {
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
pub(super) fn places(spans: &[Span]) -> String {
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
