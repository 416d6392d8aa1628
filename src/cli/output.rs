//! Results go to stdout and everything else to stderr. Colour is for terminals, and obeys NO_COLOR.

use std::{fmt::Display, io::Write};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::failure::Outcome;
use crate::base::{json, text::is_invisible};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(super) const BLUE: Style = AnsiColor::Blue.on_default();

pub(super) fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// A title above a body. An empty body gets no title.
pub(super) fn section(title: &str, body: &str) -> String {
    if body.is_empty() { String::new() } else { format!("{}\n{body}", paint(BOLD, title)) }
}

/// The parts that are not empty, with a separator between each two.
pub(super) fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(separator)
}

/// Other people's text in it must already have been through `one_line`.
pub(super) fn print(text: impl Display) -> Outcome {
    Ok(writeln!(anstream::stdout(), "{text}")?)
}

pub(super) fn print_json(value: &impl serde::Serialize) -> Outcome {
    Ok(writeln!(std::io::stdout(), "{}", terminal_safe_json(json::to_text(value)))?)
}

/// JSON escapes only the ASCII controls. Terminals also obey the ones just above them.
pub(super) fn terminal_safe_json(json: String) -> String {
    if json.is_ascii() || !json.contains(char::is_control) {
        return json;
    }
    json.chars()
        .map(|it| if it.is_control() { format!("\\u{:04x}", it as u32) } else { it.to_string() })
        .collect()
}

pub(super) fn notice(message: &str) {
    tell(paint(YELLOW.bold(), "note:"), message);
}

pub(super) fn error(message: &str) {
    tell(paint(RED.bold(), "error:"), message);
}

fn tell(label: String, message: &str) {
    // There is nowhere left to report a failure to write here.
    let _ =
        writeln!(anstream::stderr(), "{label} {}", without_credentials(message).replace(is_invisible, " "));
}

/// Drawn only on a terminal, and cleared when dropped.
pub(super) fn progress(doing: &'static str, total: Option<u64>) -> ProgressBar {
    let template =
        if total.is_some() { "{msg} {bar:30} {percent}%, {eta} left" } else { "{msg} {human_pos} notes" };
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    bar.with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear)
}

/// Hides a URL that was given in the wrong place, and is therefore quoted in a message.
pub(super) fn without_credentials(message: &str) -> String {
    let secret = |word: &String| {
        let Some((scheme, rest)) = word.split_once("://") else { return false };
        // In a server's bare address, a colon comes before the port.
        let is_bare_address = scheme.starts_with("http") && !rest.contains('@');
        rest.contains('?') || (!is_bare_address && rest.split('@').next().is_some_and(|it| it.contains(':')))
    };
    let words = std::env::args_os().filter_map(|word| word.into_string().ok()).filter(secret);
    words.fold(message.to_owned(), |message, url| message.replace(&url, "<the URL>"))
}
