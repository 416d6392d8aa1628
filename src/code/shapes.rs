//! The ways in which languages write a definition.

use std::ops::Range;

use super::{
    definitions::{Access, CONTROL_WORDS, Sort},
    language::Language::*,
    tokens::SourceCode,
};

const TYPE_WORDS: [&str; 13] = [
    "class",
    "struct",
    "enum",
    "union",
    "trait",
    "interface",
    "protocol",
    "type",
    "typealias",
    "record",
    "object",
    "module",
    "defmodule",
];
const VALUE_WORDS: [&str; 5] = ["const", "let", "var", "val", "static"];

/// What makes a name a definition.
pub(super) struct Shape {
    pub(super) sort: Sort,
    pub(super) list: Option<Range<usize>>,
    pub(super) access: Option<Access>,
}

impl SourceCode<'_> {
    /// `def name`, `class Name`, `#define NAME` and the like.
    pub(super) fn by_keyword(&self, at: usize) -> Option<Shape> {
        let (word, next) = (self.before(at, 1), self.text(at + 1));
        let is_function_word = |places| self.language.function_words().contains(&self.before(at, places));
        let receiver = || {
            self.tokens[at - 1]
                .partner
                .filter(|open| self.before(*open, 1) == "func" && self.starts_line(open - 1))
        };
        let function = |access| Some(Shape { sort: Sort::Function, list: self.list_after(at), access });
        match word {
            _ if is_function_word(1) && !matches!(next, "." | ":") && self.before(at, 2) != "." => {
                // A named function expression is known by what it is assigned to.
                if matches!(self.before(at, 2), "=" | ":" | "(" | ",") && self.language == JavaScript {
                    None
                } else {
                    function(None)
                }
            }
            "." | ":" if is_function_word(3) && next != "." => function(Some(Access::Any)),
            "*" if self.language == JavaScript && is_function_word(2) => function(None),
            ")" if self.language == Go && next == "(" && receiver().is_some() => {
                function(Some(Access::Method))
            }
            "!" if self.before(at, 2) == "macro_rules" => {
                Some(Shape { sort: Sort::Value, list: None, access: None })
            }
            "define" if self.before(at, 2) == "#" => {
                // Only a bracket that touches the name opens parameters.
                let list = self.bracketed(at + 1).filter(|_| self.touches_next(at));
                Some(Shape {
                    sort: if list.is_some() { Sort::Function } else { Sort::Value },
                    list,
                    access: Some(Access::Any),
                })
            }
            _ if TYPE_WORDS.contains(&word) && !self.starts_line(at) => {
                let is_defining = match self.language {
                    // Elsewhere `struct name` only mentions the type.
                    C => matches!(next, "{" | ":" | "final"),
                    Python => word == "class" || word == "type" && next == "=",
                    JavaScript if word == "type" => matches!(next, "=" | "<"),
                    _ => !matches!(next, "," | ")" | "."),
                };
                let is_name =
                    !TYPE_WORDS.contains(&self.text(at)) && !matches!(self.text(at), "extends" | "func");
                let list = self.list_after(at).filter(|_| matches!(self.language, Jvm | CSharp));
                (is_defining && is_name && !matches!(self.before(at, 2), "." | "<" | "(" | ","))
                    .then_some(Shape { sort: Sort::Type, list, access: None })
            }
            _ => None,
        }
    }

    /// `name = (a) =>`, `object.name = function (a)` and `name: function (a)`.
    pub(super) fn by_assignment(&self, at: usize) -> Option<Shape> {
        if !matches!(self.language, JavaScript | Lua) || !matches!(self.text(at + 1), "=" | ":") {
            return None;
        }
        let mut value = self.assigned_value(at);
        value += usize::from(self.text(value) == "async");
        let list = if self.text(value) == "function" {
            value += 1 + usize::from(self.text(value + 1) == "*");
            self.bracketed(value + usize::from(self.is_name(value)))?
        } else if self.is_name(value) && self.text(value + 1) == "=>" {
            value..value + 1
        } else {
            let list = self.bracketed(self.after_generics(value).unwrap_or(value))?;
            let mut rest =
                (list.end + 1..).take_while(|it| !self.starts_line(*it)).take(30).map(|it| self.text(it));
            (matches!(self.text(list.end + 1), "=>" | ":") && rest.any(|it| it == "=>")).then_some(list)?
        };
        let is_property = self.before(at, 1) == "." || self.text(at + 1) == ":";
        Some(Shape { sort: Sort::Function, list: Some(list), access: is_property.then_some(Access::Any) })
    }

    /// Where the value starts that a name is given, after any other names that get it too.
    pub(super) fn assigned_value(&self, at: usize) -> usize {
        let mut value = at + 2;
        for next in (value..value + 24).step_by(2).take_while(|it| self.is_name(*it)) {
            match self.text(next + 1) {
                "=" if self.text(at + 1) == "=" => value = next + 2,
                "." => {}
                _ => break,
            }
        }
        value
    }

    /// `int name(int a)`, and `name(a) {` as a method or a shell function.
    pub(super) fn by_brackets(&self, at: usize, is_local: bool) -> Option<Shape> {
        let list = self.bracketed(self.after_generics(at + 1).unwrap_or(at + 1))?;
        let (word, after) = (self.before(at, 1), self.text(list.end + 1));
        let follows_word = at > 0 && self.is_name(at - 1) && !CONTROL_WORDS.contains(&word);
        let outer = self.tokens[at].within.map_or("{", |open| self.text(open));
        let is_defined = match self.language {
            Shell => {
                return (list.is_empty() && self.starts_line(at)).then_some(Shape {
                    sort: Sort::Function,
                    list: None,
                    access: None,
                });
            }
            JavaScript => {
                let is_first = matches!(word, "{" | "}" | ";" | ",")
                    || self.starts_line(at) && !matches!(word, "?" | ":" | "." | "=" | "&&" | "||");
                (is_first || follows_word && word != "extends") && matches!(after, "{" | ":")
            }
            // A method of an interface.
            Go => {
                self.starts_line(at)
                    && self.tokens[at].within.is_some_and(|open| self.before(open, 1) == "interface")
            }
            language if language.puts_types_first() => {
                let ends_type = follows_word || matches!(word, "*" | "**" | "&" | ">" | "]" | "?" | "::");
                let mut statement = (0..at)
                    .rev()
                    .map(|it| self.text(it))
                    .take(40)
                    .take_while(|it| !matches!(*it, ";" | "{" | "}"));
                let is_expression =
                    after != "{" && statement.any(|it| matches!(it, "=" | "return" | "define"));
                let has_body = matches!(after, "{" | "throws");
                // A macro may wrap the type, as in `EXPORT(int) name(void)`.
                let is_wrapped = language == C && word == ")" && (!self.starts_line(at) || has_body);
                let is_class = matches!(word, ":" | "@" | "extends");
                !is_class
                    && !is_expression
                    && if is_local { follows_word && has_body } else { ends_type || is_wrapped }
            }
            _ => false,
        };
        let is_in_object = self.language == JavaScript || word == "::";
        (is_defined && outer == "{").then(|| Shape {
            sort: Sort::Function,
            list: Some(list),
            access: is_in_object.then_some(Access::Any),
        })
    }

    /// Constants, variables at the top of a file, members of an enumeration and C's `typedef`.
    pub(super) fn as_value(&self, at: usize, indent: usize, is_nested: bool) -> Option<Shape> {
        let (name, word, next) = (self.text(at), self.before(at, 1), self.text(at + 1));
        let opener = self.tokens[at].within.map(|open| (self.before(open, 1), self.text(open)));
        let is_capitals = !name.contains(char::is_lowercase);
        let is_listed =
            matches!(word, "{" | "," | "case" | "]") && matches!(next, "," | "}" | "=" | "(" | "{" | ";");
        let is_variant = is_listed
            && name.starts_with(char::is_uppercase)
            && self.tokens[at].within.is_some_and(|open| {
                self.text(open) == "{" && (1..=2).any(|places| self.before(open, places) == "enum")
            });
        let is_declared =
            VALUE_WORDS.contains(&word) && (matches!(next, "=" | ":") || self.language == Go && next != "(");
        let is_assigned = next == "=" || next == ":" && self.language == Python;
        let is_top = indent == 0 && opener.is_none();
        let is_in_class = is_nested && opener.is_none_or(|(_, bracket)| bracket == "{");
        let is_value = match self.language {
            _ if is_variant => true,
            Go if self.starts_line(at) => matches!(opener, Some(("const" | "var" | "type", "("))),
            JavaScript if word == "." => next == "=" && self.before(at, 2) == "exports",
            // What a file requires is defined elsewhere.
            JavaScript if self.text(at + 2) == "require" => false,
            _ if is_declared => is_top || is_capitals && is_in_class,
            C if next == ";" && is_top => {
                word == "}" || self.is_name(at.wrapping_sub(1)) && word != "struct" && word != "class"
            }
            Python | Ruby | Shell => {
                let is_keyword = matches!(name, "else" | "finally" | "except");
                is_assigned
                    && self.starts_line(at)
                    && !is_keyword
                    && (is_top || is_capitals && opener.is_none())
            }
            language => {
                language.puts_types_first()
                    && is_assigned
                    && word != "."
                    && (is_top || is_capitals && is_in_class)
            }
        };
        is_value.then_some(Shape {
            sort: Sort::Value,
            list: None,
            access: (word == "." || is_variant).then_some(Access::Any),
        })
    }

    /// The parameters after a function's name.
    fn list_after(&self, at: usize) -> Option<Range<usize>> {
        let after_types = self.close(at + 1).filter(|_| self.text(at + 1) == "[").map(|end| end + 1);
        let open = self.after_generics(at + 1).or(after_types).unwrap_or(at + 1);
        match self.language {
            Perl | Shell => None,
            Ruby if self.text(open) == "=" => None,
            Ruby if self.text(open) != "(" || self.starts_line(open) => {
                Some(open..(open..).find(|it| self.starts_line(*it) || self.text(*it) == ";")?)
            }
            _ => self.bracketed(open),
        }
    }

    /// What is inside the round brackets that open here.
    pub(super) fn bracketed(&self, at: usize) -> Option<Range<usize>> {
        Some(at + 1..self.close(at).filter(|_| self.text(at) == "(")?)
    }
}
