//! What a file does with a name: uses it, imports it, or gives it a meaning of its own.

use std::ops::Range;

use crate::code::{
    definitions::CONTROL_WORDS,
    language::Language::*,
    lexer::is_word,
    parameters::CallArguments,
    symbols::FileSymbols,
    tokens::{SourceCode, TokenKind},
};

/// A chain of names, or a Ruby call without brackets, is followed for this many tokens.
const LONGEST_CHAIN: usize = 200;
const BINDING_WORDS: [&str; 9] = ["let", "var", "val", "const", "mut", "local", "as", "for", "lambda"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    Call,
    Reference,
    Import,
    /// A variable, parameter, field or alias gets the name.
    Binding,
    /// The name of a definition, a key, or a named argument.
    Label,
}

pub(super) struct Mention<'a> {
    pub(super) usage: Usage,
    /// Its position among the tokens.
    pub(super) at: usize,
    /// Counted from 0.
    pub(super) line: usize,
    /// The token before `.`, `->` or `::`, and that sign.
    pub(super) through: Option<(&'a str, &'a str)>,
    /// The first name of a chain such as `os.path.name`.
    pub(super) root: &'a str,
    pub(super) arguments: Option<CallArguments<'a>>,
}

impl SourceCode<'_> {
    /// Whether a name is reached through another, as in `a.b`, `a->b` and `a::b`.
    pub(super) fn is_reached(&self, at: usize) -> bool {
        match self.before(at, 1) {
            "->" => matches!(self.language, C | Perl | Php),
            ":" => self.language == Lua,
            sign => matches!(sign, "." | "?." | "::") && self.before(at, 2) != ".",
        }
    }
}

impl<'a> FileSymbols<'a> {
    fn imports(&self) -> &[Range<usize>] {
        self.imports.get_or_init(|| imports(&self.code))
    }

    pub(super) fn mentions(&self, name: &str) -> Vec<Mention<'a>> {
        (0..self.code.tokens.len())
            .filter(|at| self.code.text(*at) == name)
            .map(|at| self.mention(at))
            .collect()
    }

    pub(super) fn mention(&self, at: usize) -> Mention<'a> {
        let code = &self.code;
        let mut root = at;
        while root >= 2 && at - root < LONGEST_CHAIN && code.is_reached(root) {
            root -= 2;
        }
        let list = self.call_at(at);
        Mention {
            at,
            usage: self.usage(at, code.is_reached(at), list.is_some()),
            line: code.tokens[at].line,
            through: code.is_reached(at).then(|| (code.before(at, 2), code.before(at, 1))),
            root: code.text(root),
            arguments: list.and_then(|list| code.arguments(list)),
        }
    }

    pub(in crate::code) fn is_called_or_imported(&self, at: usize) -> bool {
        self.call_at(at).is_some() || self.is_in_import(at)
    }

    fn is_in_import(&self, at: usize) -> bool {
        let import = self.imports().get(self.imports().partition_point(|import| import.end <= at));
        import.is_some_and(|import| import.contains(&at))
    }

    /// The tokens of the arguments, if the name is called.
    fn call_at(&self, at: usize) -> Option<Range<usize>> {
        let code = &self.code;
        let is_built = code.language == Ruby && (code.text(at + 1), code.text(at + 2)) == (".", "new");
        let next = if is_built { at + 3 } else { at + 1 };
        let open = code.after_generics(next + usize::from(code.text(next) == "::")).unwrap_or(next);
        let bracketed = code.bracketed(open).filter(|_| !code.starts_line(open));
        if bracketed.is_some() || code.language != Ruby || code.text(next - 1).starts_with(char::is_uppercase)
        {
            return bracketed;
        }
        // Without brackets, Ruby's arguments run to the end of the statement.
        let ends = |at: usize| {
            let is_word =
                matches!(code.text(at), "" | "do" | "if" | "unless" | "end" | ";" | ")" | "}" | "]");
            is_word || code.starts_line(at) && code.before(at, 1) != ","
        };
        let is_sign = code
            .tokens
            .get(next)
            .is_some_and(|it| it.kind == TokenKind::Sign && !matches!(it.text, ":" | "@"));
        let mut end = next;
        while !is_sign && !ends(end) && end < next + LONGEST_CHAIN {
            end = code.close(end).unwrap_or(end) + 1;
        }
        (code.before(at, 1) != ":").then_some(next..end)
    }

    fn usage(&self, at: usize, is_member: bool, is_called: bool) -> Usage {
        let code = &self.code;
        let (word, next) = (code.before(at, 1), code.text(at + 1));
        let bracket = code.tokens[at].within.map_or("", |open| code.text(open));
        let head = self.definitions[..self.definitions.partition_point(|it| it.head.start <= at)].last();
        let is_first = code.starts_line(at) || matches!(word, "(" | "," | "{" | "*" | "**" | "|");
        let is_type = code.text(at).starts_with(char::is_uppercase);
        let is_last = matches!(next, "," | ")" | "}" | "=" | ":" | "?" | "[") || code.starts_line(at + 1);
        let is_parameter = head.is_some_and(|it| it.head.contains(&at))
            && is_first
            && !is_type
            && (is_last || code.language == Go);
        let follows_type = code.language.puts_types_first()
            && code.is_name(at.wrapping_sub(1))
            && !CONTROL_WORDS.contains(&word)
            && matches!(next, ";" | "," | ")" | ":")
            && !is_type;
        let list_end = code.tokens[at].within.and_then(|open| code.close(open));
        let is_of_closure = next == "=>" && !is_type
            || is_first
                && !is_type
                && !is_called
                && list_end.is_some_and(|end| matches!(code.text(end + 1), "=>" | "="))
            || word == "|" && matches!(next, "|" | ",") && !is_type;
        let is_declared = word == "function"
            || BINDING_WORDS.contains(&word) && !is_type && !is_called && code.language != C;
        let is_symbol = code.language == Ruby && word == ":" && !code.is_name(at.wrapping_sub(2));
        let is_variable = word == "$" && code.language != Shell || word == "@" && code.language == Ruby;
        if head.is_some_and(|it| it.head.start == at) || is_variable {
            Usage::Label
        } else if self.is_in_import(at) {
            if word == "as" { Usage::Binding } else { Usage::Import }
        } else if is_parameter || follows_type || is_of_closure || is_symbol || is_declared {
            Usage::Binding
        } else if matches!(next, "=" | ":=") && (word != ":" || !is_type) {
            if bracket == "(" && is_first { Usage::Label } else { Usage::Binding }
        } else if next == ":" && is_first && !is_member {
            Usage::Label
        } else if is_called {
            Usage::Call
        } else {
            Usage::Reference
        }
    }

    /// Where the file imports a name from: the words of the module, with `.` for one of the same project.
    pub(super) fn source_of(&self, name: &str) -> Option<Vec<&'a str>> {
        let code = &self.code;
        let words = |text: &'a str| {
            text.split(|it: char| it.is_ascii() && !is_word(it as u8)).filter(|it| !it.is_empty())
        };
        let has_name = |at: usize| {
            code.text(at) == name || code.language == Go && words(code.text(at)).next_back() == Some(name)
        };
        let import = self.imports().iter().find(|import| (*import).clone().any(has_name))?.clone();
        if let Some(quoted) = code.tokens[import.clone()].iter().find(|token| token.kind == TokenKind::Text) {
            let is_own = ["./", "../", "@/", "~/", "#", "$"]
                .iter()
                .any(|it| quoted.text.get(1..).is_some_and(|path| path.starts_with(it)));
            return Some(
                words(quoted.text).chain((is_own || quoted.text.contains("..")).then_some(".")).collect(),
            );
        }
        let is_from = code.text(import.start) == "from";
        let is_own = matches!(code.text(import.start + 1), "." | "...");
        let listed = import
            .skip(1)
            .take_while(|at| !is_from || code.text(*at) != "import")
            .filter(|at| code.is_name(*at));
        let word = |at| if matches!(code.text(at), "crate" | "super" | "self") { "." } else { code.text(at) };
        Some(listed.map(word).chain(is_own.then_some(".")).collect())
    }
}

/// The tokens of each statement that brings in names.
fn imports(code: &SourceCode<'_>) -> Vec<Range<usize>> {
    let (mut found, mut line_start) = (Vec::<Range<usize>>::new(), 0);
    for (at, token) in code.tokens.iter().enumerate() {
        line_start = if token.indent.is_some() { at } else { line_start };
        let is_first = at == line_start || code.text(line_start) == "pub";
        let start = match (code.language, token.text) {
            _ if found.last().is_some_and(|import| at < import.end) => continue,
            (Go, _) if is_first && token.within.is_some_and(|open| code.before(open, 1) == "import") => at,
            (Go, "import") if code.text(at + 1) == "(" => continue,
            (Python, "from") | (Rust | Php, "use") | (_, "import") if is_first => at,
            (JavaScript, "export") if code.text(at + 1) == "{" => at,
            // The names may be on the lines above, as in `const {\n a,\n b\n} = require("c")`.
            (JavaScript, "require") if code.before(at, 1) == "=" && at >= 2 => {
                code.tokens[at - 2].partner.unwrap_or(at - 2).min(at)
            }
            _ => continue,
        };
        let mut end = at + 1;
        while !(matches!(code.text(end), ";" | "") || code.starts_line(end) && code.before(end, 1) != "\\") {
            end = code.close(end).unwrap_or(end) + 1;
        }
        found.push(start..end);
    }
    found
}
