//! A file's tokens together with its definitions, which is what the finder gives its callers.

use std::{borrow::Cow, cell::OnceCell, collections::HashMap, ops::Range};

use super::{
    definitions::{Definition, Sort},
    language::Language,
    tokens::SourceCode,
};
use crate::base::text::shorten;

/// A larger source file is taken to be generated.
const LARGEST_SOURCE: usize = 1 << 20;
/// A line is shown up to this many characters.
pub(super) const LONGEST_LINE: usize = 300;

pub(super) struct FileSymbols<'a> {
    pub(super) code: SourceCode<'a>,
    /// In the order of their names in the text.
    pub(super) definitions: Vec<Definition>,
    /// The tokens of each statement that brings in names. Few callers need them.
    pub(super) imports: OnceCell<Vec<Range<usize>>>,
}

/// A name that a line defines.
pub(crate) struct Defined {
    pub(crate) name: String,
    pub(crate) owner: Option<String>,
    /// Counted from 0.
    pub(crate) line: usize,
    /// It is a type, or a function other than a constructor, a prototype or one that is assigned to its name.
    pub(crate) is_main: bool,
}

/// In order. There are none in a file over the size limit.
pub(crate) fn defined_names(language: Language, text: &[u8]) -> Vec<Defined> {
    let Some(text) = source_text(text) else { return Vec::new() };
    let file = FileSymbols::new(language, &text);
    let defined = |it: &Definition| {
        let name = if it.sort == Sort::Block { &it.name } else { file.written_name(it) };
        let is_constructor = it.sort == Sort::Function && it.owner.as_deref() == Some(name);
        let is_assigned = matches!(file.code.text(it.head.start + 1), "=" | ":");
        let is_main = it.sort == Sort::Type
            || it.sort == Sort::Function && !(it.is_prototype || is_constructor || is_assigned);
        Defined { name: name.to_owned(), owner: it.owner.clone(), line: it.lines.start, is_main }
    };
    file.definitions.iter().map(defined).collect()
}

/// There is none for a file over the size limit.
pub(super) fn source_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    // Checking for valid UTF-8 is much quicker than the lossy conversion.
    let text = || str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    (bytes.len() <= LARGEST_SOURCE).then(text)
}

impl<'a> FileSymbols<'a> {
    pub(super) fn new(language: Language, source: &'a str) -> Self {
        Self::of(SourceCode::new(language, source))
    }

    pub(super) fn of(code: SourceCode<'a>) -> Self {
        Self { definitions: code.definitions(), imports: OnceCell::new(), code }
    }

    /// The definitions that give a name its meaning, which a block such as `impl Name` does not.
    pub(super) fn named(&self) -> impl Iterator<Item = &Definition> {
        self.definitions.iter().filter(|it| it.sort != Sort::Block)
    }

    pub(super) fn definitions_of(&self, name: &str) -> impl Iterator<Item = &Definition> {
        self.named().filter(move |it| it.name == name)
    }

    /// The definitions that `earlier` lacks. Of several with one name and owner, the last count as the new ones.
    pub(super) fn added_since(&self, earlier: &FileSymbols<'_>) -> Vec<&Definition> {
        let mut unmatched: HashMap<_, usize> = HashMap::new();
        earlier.definitions.iter().for_each(|it| *unmatched.entry((&it.name, &it.owner)).or_default() += 1);
        let mut added = Vec::new();
        for definition in &self.definitions {
            match unmatched.get_mut(&(&definition.name, &definition.owner)) {
                Some(count) if *count > 0 => *count -= 1,
                _ => added.push(definition),
            }
        }
        added
    }

    pub(super) fn parent(&self, definition: &Definition) -> Option<&Definition> {
        definition.parent.map(|at| &self.definitions[at])
    }

    /// This differs from the definition's name for a constructor, which callers know by its class.
    pub(super) fn written_name(&self, definition: &Definition) -> &'a str {
        self.code.text(definition.head.start)
    }

    /// The tokens before a definition's name: its decorators, modifiers and keyword.
    pub(super) fn lead(&self, definition: &Definition) -> impl Iterator<Item = &'a str> + Clone {
        (definition.whole.start..definition.head.start).map(|at| self.code.text(at))
    }

    /// From its decorators to the last line of its body, counted from 0.
    pub(super) fn lines_of(&self, definition: &Definition) -> Range<usize> {
        let tokens = &self.code.tokens[definition.whole.clone()];
        tokens[0].line..tokens[tokens.len() - 1].last_line() + 1
    }

    /// The lines that declare a definition, as one.
    pub(super) fn heading(&self, definition: &Definition) -> String {
        let lines = self.code.lines_around(definition.head.clone(), LONGEST_LINE).lines();
        let mut heading = lines.map(str::trim).collect::<Vec<_>>().join(" ").replace("( ", "(");
        if heading.matches('(').count() > heading.matches(')').count() && definition.parameters.is_some() {
            heading = format!("{})", heading.trim_end_matches(','));
        }
        shorten(&heading, LONGEST_LINE)
    }

    /// The last word of a `package` line.
    pub(super) fn package(&self) -> Option<&'a str> {
        let end = || (1..).find(|at| self.code.starts_line(*at) || self.code.text(*at) == ";");
        (self.code.text(0) == "package").then(end)?.map(|end| self.code.text(end - 1))
    }
}
