//! A file's definitions. Indentation says what each is inside.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{language::Language::*, parameters::Parameter, shapes::Shape, tokens::SourceCode};

const CONSTRUCTORS: [&str; 4] = ["__init__", "__construct", "constructor", "initialize"];
/// Words that come before an expression or a bracket, and so are neither a type nor a function's name.
pub(super) const CONTROL_WORDS: [&str; 26] = [
    "if",
    "else",
    "for",
    "foreach",
    "while",
    "do",
    "switch",
    "when",
    "case",
    "catch",
    "try",
    "return",
    "throw",
    "new",
    "await",
    "yield",
    "in",
    "of",
    "is",
    "using",
    "lock",
    "synchronized",
    "function",
    "sizeof",
    "assert",
    "defined",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Sort {
    Function,
    Type,
    Value,
    /// An `impl`, a `mod` or a `namespace`, which only holds other definitions.
    Block,
}

/// How other code gets at a definition.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Access {
    /// By its name alone, or its module's.
    Free,
    /// Through an object.
    Method,
    /// In either way, as a function that is a property of an object may be.
    Any,
    /// Only from the function that it is in.
    Local,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Definition {
    pub(super) name: String,
    pub(super) sort: Sort,
    pub(super) access: Access,
    /// The type or object that it is part of.
    pub(super) owner: Option<String>,
    pub(super) parameters: Option<Vec<Parameter>>,
    /// Counted from 0, to the end of the parameters.
    pub(super) lines: Range<usize>,
    /// A C declaration, which promises a definition elsewhere.
    pub(super) is_prototype: bool,
    /// What it overrides is still there when it is gone.
    pub(super) overrides: bool,
    /// The positions of its name and of its parameters among the tokens.
    #[serde(skip)]
    pub(super) head: Range<usize>,
    /// The positions of all its tokens, from its decorators to the end of its body.
    #[serde(skip)]
    pub(super) whole: Range<usize>,
    /// The index of the innermost definition that it is in.
    #[serde(skip)]
    pub(super) parent: Option<usize>,
}

/// A definition or block that the following, more indented lines are in.
struct Enclosure<'a> {
    indent: usize,
    name: &'a str,
    /// The word before its name.
    word: &'a str,
    sort: Sort,
    /// It is a function, or is in one.
    is_local: bool,
}

impl<'a> SourceCode<'a> {
    pub(super) fn definitions(&self) -> Vec<Definition> {
        let (mut found, mut scopes) = (Vec::<Definition>::new(), Vec::<Enclosure<'a>>::new());
        let (mut indent, mut line_start, mut resumes_at) = (0, 0, 0);
        for (at, token) in self.tokens.iter().enumerate() {
            // Labels, directives and a bracket on its own line do not end a body.
            let is_label = self.language == C && self.text(at + 1) == ":";
            if let Some(column) = token.indent.filter(|_| at >= resumes_at) {
                (indent, line_start) = (column, at);
                if !is_label && !matches!(token.text, "{" | ")" | "#" | "where") {
                    while scopes.pop_if(|scope| scope.indent >= indent).is_some() {}
                }
            }
            if at < resumes_at || !self.is_name(at) {
                continue;
            }
            let is_local = scopes.last().is_some_and(|scope| scope.is_local);
            if let Some(block) = self.block(at, line_start) {
                if token.text == "impl" {
                    let is_of_trait =
                        (at + 1..).take_while(|it| !self.starts_line(*it)).any(|it| self.text(it) == "for");
                    let word = if is_of_trait { "for" } else { "impl" };
                    scopes.push(Enclosure {
                        indent,
                        name: self.implemented_type(at),
                        word,
                        sort: Sort::Type,
                        is_local,
                    });
                }
                found.push(block);
                continue;
            }
            let outer = scopes.last();
            let shape = (self.by_keyword(at).or_else(|| self.by_assignment(at)))
                .or_else(|| self.by_brackets(at, is_local))
                .or_else(|| if is_local { None } else { self.as_value(at, indent, outer.is_some()) });
            let Some(Shape { sort, list, access }) = shape else { continue };
            if CONTROL_WORDS.contains(&token.text) && !self.takes_any_word(at) {
                continue;
            }

            let class = outer.filter(|scope| scope.sort == Sort::Type);
            let built = class.filter(|_| CONSTRUCTORS.contains(&token.text) && self.language != Rust);
            let is_method = class.is_some()
                && sort == Sort::Function
                && built.is_none()
                && self.before(at, 1) != "module";
            let usual = if is_method {
                Access::Method
            } else if class.is_some() {
                Access::Any
            } else {
                Access::Free
            };
            let is_member = class.is_some() || access.is_some();
            let end = list.as_ref().map_or(at + 1, |list| list.end);
            let marks = line_start.saturating_sub(1).max(at.saturating_sub(20))..at;
            found.push(Definition {
                name: built.map_or(token.text, |class| class.name).to_owned(),
                sort,
                access: if is_local && !is_member { Access::Local } else { access.unwrap_or(usual) },
                owner: self.written_owner(at).or(class.map(|it| it.name)).map(str::to_owned),
                lines: token.line..self.tokens[end - 1].line + 1,
                is_prototype: self.language == C && list.is_some() && self.text(end + 1) == ";",
                overrides: class.is_some_and(|class| class.word == "for")
                    || marks.map(|it| self.text(it)).any(|word| word.eq_ignore_ascii_case("override")),
                parameters: list.map(|list| self.parameters(list)),
                head: at..end,
                whole: line_start..end,
                parent: None,
            });
            // In `a.one = a.two = function`, the next name is defined too.
            if self.text(at + 1) == "=" && self.assigned_value(at) > at + 2 {
                continue;
            }
            resumes_at = end;
            let is_directive = self.text(line_start) == "#";
            if sort != Sort::Value
                && !is_directive
                && scopes.last().is_none_or(|it| it.indent < indent || it.sort == Sort::Type)
            {
                scopes.push(Enclosure {
                    indent,
                    name: token.text,
                    word: self.before(at, 1),
                    sort,
                    is_local: is_local || sort == Sort::Function,
                });
            }
        }
        self.measure(&mut found);
        found
    }

    /// The block that an `impl` here starts, or that a `mod` or a `namespace` names here.
    fn block(&self, at: usize, line_start: usize) -> Option<Definition> {
        let name = match (self.language, self.before(at, 1)) {
            _ if at > line_start + 5 => return None,
            (Rust, word) if self.text(at) == "impl" && (at == line_start || word == "unsafe") => {
                self.implemented_type(at)
            }
            (Rust, "mod") | (C | CSharp | JavaScript | Php, "namespace") | (Swift, "extension") => {
                self.text(at)
            }
            _ => return None,
        };
        let line = self.tokens[at].line;
        Some(Definition {
            name: name.to_owned(),
            sort: Sort::Block,
            access: Access::Free,
            owner: None,
            parameters: None,
            lines: line..line + 1,
            is_prototype: false,
            overrides: false,
            head: at..at + 1,
            whole: line_start..at + 1,
            parent: None,
        })
    }

    /// Whether any word is a name here, as in `def lock` and `promise.catch`.
    fn takes_any_word(&self, at: usize) -> bool {
        self.before(at, 1) == "." || self.language.function_words().contains(&self.before(at, 1))
    }

    /// The `res` of `res.send = function`, and the type of a C++ or Go method.
    fn written_owner(&self, at: usize) -> Option<&'a str> {
        let owner = match (self.before(at, 1), self.before(at, 2)) {
            (".", "prototype") => at.checked_sub(4)?,
            (".", "self" | "this" | "exports") => return None,
            ("." | "::", _) => at.checked_sub(2)?,
            (")", _) if self.language == Go => {
                let open = self.tokens[at - 1].partner?;
                (open..at).rfind(|it| self.is_name(*it) && self.tokens[*it].within == Some(open))?
            }
            _ => return None,
        };
        self.is_name(owner).then(|| self.text(owner))
    }

    /// The type that the `impl` here is for.
    fn implemented_type(&self, mut at: usize) -> &'a str {
        let mut name = "";
        loop {
            at = self.after_generics(at + 1).unwrap_or(at + 1);
            if self.starts_line(at) || matches!(self.text(at), "{" | "where") {
                return name;
            } else if self.is_name(at) {
                name = self.text(at);
            }
        }
    }
}
