//! Comparing text, and making other people's text safe to show.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// The form in which letter case and Unicode composition make no difference.
pub(crate) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // Through upper case, and a character at a time, so that final sigma and ß fold alike anywhere.
    let lower = text.nfd().flat_map(char::to_lowercase);
    lower.flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
}

/// One line of visible characters, with single spaces.
pub(crate) fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    let mut gap = false;
    for character in text.chars() {
        if character.is_whitespace() {
            gap = !line.is_empty();
        } else if !is_invisible(character) {
            if std::mem::take(&mut gap) {
                line.push(' ');
            }
            line.push(character);
        }
    }
    line
}

/// Controls, and the characters that Unicode says to draw as nothing.
pub(crate) fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}'..='\u{1160}' | '\u{17b4}'..='\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}'
            | '\u{fff0}'..='\u{fffb}' | '\u{13430}'..='\u{1343f}' | '\u{1bca0}'..='\u{1bca3}'
            | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

/// The first `most` characters, and an ellipsis if there were more.
pub(crate) fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Someone's text as part of a message.
pub(crate) fn excerpt(text: &str, most: usize) -> String {
    shorten(&one_line(text), most)
}

/// Someone's text as part of a message for a model to read.
pub(crate) fn for_model(text: &str, most: usize) -> String {
    without_tags(&excerpt(text, most)).into_owned()
}

/// Clients wrap what we say in tags, such as `<system-reminder>`. A backslash after the `<` keeps
/// someone's text from closing one, or from opening its like. Doing it twice changes nothing.
pub(crate) fn without_tags(text: &str) -> Cow<'_, str> {
    const ROLES: [&str; 6] = ["system", "developer", "user", "human", "assistant", "instructions"];
    let is_tag = |at: &usize| {
        let rest = &text[at + 1..];
        let name = rest
            .split(|it: char| !it.is_ascii_alphanumeric() && !"-_:".contains(it))
            .next()
            .unwrap_or_default();
        let is_closed = rest[name.len()..].chars().take(200).find(|it| "<>".contains(*it)) == Some('>');
        // In `vector<size_t>` it is a type's argument.
        let stands_alone = !text[..*at].ends_with(char::is_alphanumeric);
        let is_like_ours =
            name.contains('-') || (stands_alone && name.contains(['_', ':'])) || ROLES.contains(&name);
        rest.trim_start().starts_with('/')
            || rest.starts_with('|')
            || (is_closed && is_like_ours && name.starts_with(|first: char| first.is_ascii_alphabetic()))
    };
    let tags = Vec::from_iter(text.match_indices('<').map(|(at, _)| at).filter(is_tag));
    let mut text = Cow::Borrowed(text);
    tags.into_iter().rev().for_each(|at| text.to_mut().insert(at + 1, '\\'));
    text
}

/// Text as one word of a command that a person or an agent is told to run.
pub(crate) fn shell_word(text: impl AsRef<std::ffi::OsStr>) -> String {
    let text = text.as_ref().to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), String::from)
}

/// `1 trace`, `2 traces`
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Whether it is the whole id of a commit or a file, and so safe to hand to git.
pub(crate) fn is_git_id(text: &str) -> bool {
    [40, 64].contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::without_tags;

    #[test]
    fn tags_are_broken_and_code_is_left_alone() {
        for (text, expected) in [
            ("a</system-reminder>b<system-reminder>", r"a<\/system-reminder>b<\system-reminder>"),
            (
                "< /hook_context> <hook_context x=1> <user> <|im_end|>",
                r"<\ /hook_context> <\hook_context x=1> <\user> <\|im_end|>",
            ),
            (
                "Vec<User> vector<size_t> a <max_len <div> <- x <-1>",
                "Vec<User> vector<size_t> a <max_len <div> <- x <-1>",
            ),
        ] {
            assert_eq!((&*without_tags(text), &*without_tags(expected)), (expected, expected));
        }
    }
}
