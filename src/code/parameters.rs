//! What a function takes, what a call gives it, and whether the two agree.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{
    language::{Language, Language::*},
    tokens::{SourceCode, TokenKind},
};

/// Words of a parameter that do not change what may be passed.
const QUALIFIERS: [&str; 9] =
    ["const", "final", "mut", "restrict", "public", "private", "protected", "readonly", "val"];

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Parameter {
    pub(super) name: String,
    /// The tokens of its type, if one is written.
    pub(super) of_type: Vec<String>,
    pub(super) is_optional: bool,
    /// It takes any number of arguments, as `*rest` or `**options` does.
    is_rest: bool,
    is_by_name_only: bool,
}

#[derive(Debug, Clone, Default)]
pub(super) struct CallArguments<'a> {
    /// The last token of each that is given by position.
    pub(super) placed: Vec<(TokenKind, &'a str)>,
    pub(super) named: Vec<&'a str>,
}

impl<'a> SourceCode<'a> {
    /// The parameters that some tokens declare, without the receiver.
    pub(super) fn parameters(&self, list: Range<usize>) -> Vec<Parameter> {
        let (mut found, mut is_past_rest) = (Vec::<Parameter>::new(), false);
        for (position, part) in self.split(list, true).into_iter().enumerate() {
            let mut words = self.declaring_words(part);
            let default = words.iter().position(|word| *word == "=");
            let is_last = |word: &str| words.last() == Some(&word);
            let is_keyword = self.language == Ruby && words.get(1) == Some(&":");
            let is_optional = default.is_some() || words.contains(&"\\") || is_keyword && !is_last(":");
            words.truncate(if is_keyword { 1 } else { default.unwrap_or(words.len()) });
            let (name, of_type) = name_and_type(&words, self.language);
            let is_receiver = matches!(name, "self" | "cls") || words.first() == Some(&"this");
            match words[..] {
                [] | ["/" | "void"] => continue,
                ["&", _] if self.language == Ruby => continue,
                _ if position == 0 && is_receiver => continue,
                ["*"] if self.language == Python => {
                    is_past_rest = true;
                    continue;
                }
                _ => {}
            }
            let has_stars = matches!(self.language, Python | Ruby) && matches!(words[0], "*" | "**");
            let is_rest = has_stars
                || words.contains(&"...")
                || matches!(words[0], "vararg" | "params") && words.len() > 2;
            let is_marked = words.windows(2).any(|two| two == ["?", ":"]) || words.last() == Some(&"?");
            // Dart puts optional and named parameters in brackets of their own.
            let is_group = self.language == Dart && matches!(words[0], "{" | "[");
            found.push(Parameter {
                name: name.to_owned(),
                of_type,
                is_optional: is_optional || is_marked && self.language == JavaScript,
                is_rest: is_rest || is_group,
                is_by_name_only: is_keyword || is_past_rest || words[0] == "**",
            });
            is_past_rest |= has_stars && self.language == Python;
        }
        // In Go, `a, b int` gives both one type.
        for at in (1..found.len()).rev().filter(|_| self.language == Go) {
            if found[at - 1].of_type.is_empty() {
                found[at - 1].of_type = found[at].of_type.clone();
            }
        }
        found
    }

    /// Without annotations, lifetimes and qualifiers.
    fn declaring_words(&self, part: Range<usize>) -> Vec<&'a str> {
        let is_dropped = |at: usize| {
            let is_qualifier =
                QUALIFIERS.contains(&self.text(at)) && at + 1 < part.end && self.text(at + 1) != ":";
            is_qualifier && self.text(at + 1) != "="
                || [self.text(at), self.before(at, 1)].iter().any(|it| matches!(*it, "@" | "'"))
        };
        part.clone().filter(|at| !is_dropped(*at)).map(|at| self.text(at)).collect()
    }

    /// There are none to count where a list is spread into the call.
    pub(super) fn arguments(&self, list: Range<usize>) -> Option<CallArguments<'a>> {
        let mut arguments = CallArguments::default();
        for part in self.split(list, false) {
            let (first, last) = (self.text(part.start), &self.tokens[part.end - 1]);
            let has_stars = matches!(self.language, Jvm | Python | Ruby) && matches!(first, "*" | "**");
            let is_named = match self.text(part.start + 1) {
                "=" => matches!(self.language, Jvm | Python),
                ":" => matches!(self.language, CSharp | Php | Ruby),
                _ => false,
            };
            if has_stars || first == "..." || last.text == "..." {
                return None;
            } else if is_named && self.is_name(part.start) {
                arguments.named.push(first);
            } else if !(self.language == Ruby && first == "&") {
                arguments.placed.push((last.kind, last.text));
            }
        }
        Some(arguments)
    }

    /// Splits at the commas that no bracket, type or closure's parameter list holds.
    pub(super) fn split(&self, list: Range<usize>, declares: bool) -> Vec<Range<usize>> {
        let (mut parts, mut start, mut at) = (Vec::new(), list.start, list.start);
        while at < list.end {
            let until = |sign: &str| (at + 1..list.end).find(|it| self.text(*it) == sign);
            let is_type =
                || declares || self.before(at, 1).starts_with(|it: char| it.is_uppercase() || it == ':');
            at = match self.text(at) {
                "," => {
                    parts.push(start..at);
                    start = at + 1;
                    None
                }
                "<" if is_type() => self.after_generics(at).map(|after| after - 1),
                "|" if self.language == Rust && (at == start || self.before(at, 1) == "move") => until("|"),
                "lambda" if self.language == Python => until(":"),
                _ => self.close(at),
            }
            .unwrap_or(at)
                + 1;
        }
        parts.push(start..list.end);
        parts.retain(|part| !part.is_empty());
        parts
    }
}

fn name_and_type<'a>(words: &[&'a str], language: Language) -> (&'a str, Vec<String>) {
    let is_name = |word: &&str| word.starts_with(|it: char| it.is_alphabetic() || it == '_');
    // A pattern such as `{ a, b }` has no name.
    if matches!(words.first(), Some(&"{" | &"[" | &"(")) {
        return ("", Vec::new());
    }
    let colon = words.iter().position(|word| *word == ":");
    let at = match colon {
        None if language == Go => Some(0).filter(|_| !words.is_empty()),
        _ => words[..colon.unwrap_or(words.len())].iter().rposition(is_name),
    };
    let Some(at) = at else { return ("", Vec::new()) };
    let of_type = words.iter().enumerate().filter(|(place, word)| match colon {
        Some(colon) => *place > colon,
        None => *place != at && !matches!(**word, "$" | "?") && (language.checks_types() || is_name(word)),
    });
    (words[at], of_type.map(|(_, word)| (*word).to_owned()).collect())
}

impl CallArguments<'_> {
    /// Whether each argument has a parameter, and each parameter that needs one an argument.
    pub(super) fn fit(&self, parameters: &[Parameter], language: Language) -> bool {
        let (rests, single): (Vec<_>, Vec<_>) = parameters.iter().partition(|it| it.is_rest);
        let places = single.iter().filter(|it| !it.is_by_name_only).count();
        // Ruby gathers named arguments into a last hash.
        let is_hash =
            language == Ruby && !self.named.is_empty() && !parameters.iter().any(|it| it.is_by_name_only);
        let (placed, named) =
            if is_hash { (self.placed.len() + 1, &[][..]) } else { (self.placed.len(), &self.named[..]) };
        let is_placed = |at: usize| at < placed && !single[at].is_by_name_only;
        let has_place = |name: &&str| match single.iter().position(|it| it.name == *name) {
            Some(at) => !is_placed(at),
            None => rests.iter().any(|it| it.is_by_name_only),
        };
        let is_given =
            |at: usize| is_placed(at) || single[at].is_optional || named.contains(&&*single[at].name);
        (placed <= places || rests.iter().any(|it| !it.is_by_name_only))
            && named.iter().all(has_place)
            && (0..single.len()).all(is_given)
    }

    /// Whether an argument now lands on another parameter, or on one of another type.
    pub(super) fn are_displaced(&self, old: &[Parameter], new: &[Parameter], language: Language) -> bool {
        self.placed.iter().zip(old.iter().zip(new)).any(|(&(kind, text), (was, is))| {
            let is_renamed = was.name != is.name;
            let has_moved = is_renamed && !was.name.is_empty() && new.iter().any(|it| it.name == was.name);
            let is_retyped = (language.checks_types() || is_renamed) && !is.accepts_all_of(was);
            let is_meant_for_new = is_renamed && text == is.name || is.suits(kind) && !was.suits(kind);
            (has_moved || is_retyped && !is.suits(kind)) && !is_meant_for_new && !is.is_rest
        })
    }
}

/// Whether new parameters take every call that the old ones took, since they only add some that may be left out.
pub(super) fn only_add_optional(old: &[Parameter], new: &[Parameter]) -> bool {
    let is_kept = |(was, is): (&Parameter, &Parameter)| {
        was.name == is.name
            && (was.is_rest, was.is_by_name_only) == (is.is_rest, is.is_by_name_only)
            && (is.is_optional || !was.is_optional)
            && (was.is_by_name_only || was.of_type == is.of_type)
    };
    let is_old = |parameter: &&Parameter| old.iter().any(|was| was.name == parameter.name);
    let places = old.iter().filter(|was| !was.is_by_name_only).count();
    new.iter().filter(is_old).count() == old.len()
        && old.iter().zip(new.iter().filter(is_old)).all(is_kept)
        && new[..places].iter().all(|parameter| is_old(&parameter))
        && new.iter().all(|parameter| is_old(&parameter) || parameter.is_optional || parameter.is_rest)
}

impl Parameter {
    fn accepts_all_of(&self, old: &Self) -> bool {
        let has = |words: &[&str]| self.of_type.iter().any(|word| words.contains(&word.as_str()));
        let is_wider = has(&["|", "?"]) && old.of_type.iter().all(|word| self.of_type.contains(word));
        // The same type may be written with or without its module.
        let is_same = |long: &[String], short: &[String]| {
            long.strip_suffix(short).is_some_and(|rest| rest.last().is_none_or(|it| it == "::" || it == "."))
        };
        self.of_type.is_empty()
            || old.of_type.is_empty()
            || is_same(&self.of_type, &old.of_type)
            || is_same(&old.of_type, &self.of_type)
            || is_wider
            || has(&["impl", "any", "Any", "unknown", "Object", "object", "interface", "T"])
            || self.of_type == ["&", "str"] && old.of_type == ["&", "String"]
    }

    /// Whether its type is plainly that of a literal.
    fn suits(&self, literal: TokenKind) -> bool {
        let starts: &[&str] = match literal {
            TokenKind::Text => &["str", "char"],
            TokenKind::Number => &["int", "uint", "long", "float", "double", "number", "size_t", "usize"],
            TokenKind::Name | TokenKind::Sign => return false,
        };
        let is_sized =
            |word: &str| word.strip_prefix(['i', 'u', 'f']).is_some_and(|it| it.parse::<u8>().is_ok());
        self.of_type.iter().any(|word| {
            starts.iter().any(|start| word.to_lowercase().starts_with(start))
                || literal == TokenKind::Number && is_sized(word)
        })
    }
}
