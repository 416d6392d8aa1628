//! A record's fields, and whether a literal gives all that are required.

use std::{collections::HashMap, ops::Range};

use serde::{Deserialize, Serialize};

use crate::{
    base::text::shorten,
    code::{
        definitions::{Definition, Sort},
        language::Language::*,
        symbols::{FileSymbols, LONGEST_LINE},
        tokens::SourceCode,
    },
};

/// A Python class is a record if its decorators or bases have one of these words.
const PYTHON_RECORDS: [&str; 6] = ["dataclass", "define", "frozen", "NamedTuple", "TypedDict", "BaseModel"];
/// A Python field with one of these words need not be given, or not by its own name.
const PYTHON_OPTIONS: [&str; 7] =
    ["NotRequired", "default", "default_factory", "factory", "init", "alias", "validation_alias"];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Field {
    pub(super) name: String,
    is_required: bool,
    /// Its line, if the field is new and required.
    pub(super) new_line: Option<String>,
}

/// The fields of a record that has gained a required one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Growth {
    before: Vec<Field>,
    after: Vec<Field>,
}

/// The fields that a literal gives.
#[derive(Default)]
pub(super) struct Literal<'a> {
    placed: usize,
    named: Vec<&'a str>,
}

/// The position of a field's name, and whether a literal must give it.
type Declared = (usize, bool);
type WithFields<'a> = (&'a Definition, Vec<Declared>);

/// Each record of `old` that has a new required field in `new`.
pub(super) fn grown<'a>(old: &'a FileSymbols<'_>, new: &FileSymbols<'_>) -> Vec<(&'a Definition, Growth)> {
    let (earlier, later) = (old.records(), new.records());
    let growth = |(key, record): (_, &Option<WithFields<'a>>)| {
        let ((was, before), (_, after)) = (record.as_ref()?, later.get(key)?.as_ref()?);
        let known: HashMap<&str, bool> =
            before.iter().map(|&(at, is_required)| (old.code.text(at), is_required)).collect();
        let fields = |code: &SourceCode<'_>, declared: &[Declared]| {
            Vec::from_iter(declared.iter().map(|&(at, is_required)| {
                let is_new = is_required && known.get(code.text(at)) != Some(&true);
                let line = || shorten(code.lines_around(at..at + 1, LONGEST_LINE).trim(), LONGEST_LINE);
                Field { name: code.text(at).to_owned(), is_required, new_line: is_new.then(line) }
            }))
        };
        let after =
            Some(fields(&new.code, after)).filter(|it| it.iter().any(|field| field.new_line.is_some()))?;
        Some((*was, Growth { before: fields(&old.code, before), after }))
    };
    let mut grown = Vec::from_iter(earlier.iter().filter_map(growth));
    grown.sort_by_key(|(it, _)| it.head.start);
    grown
}

impl Growth {
    /// A new field, if the literal was complete and no longer is.
    pub(super) fn lacked_by(&self, literal: &Literal<'_>) -> Option<&Field> {
        let is_named = |field: &Field| literal.named.contains(&field.name.as_str());
        let fits =
            |fields: &[Field]| fields.iter().skip(literal.placed).all(|it| !it.is_required || is_named(it));
        let lacked = self.after.iter().find(|it| it.new_line.is_some() && !is_named(it));
        lacked.filter(|_| fits(&self.before) && !fits(&self.after))
    }

    /// Whether a version of the record already requires all the new fields.
    pub(super) fn is_in(&self, file: &FileSymbols<'_>, record: &Definition) -> bool {
        let fields = file.fields(record).unwrap_or_default();
        let required = Vec::from_iter(fields.iter().filter(|it| it.1).map(|(at, _)| file.code.text(*at)));
        self.after.iter().all(|it| it.new_line.is_none() || required.contains(&it.name.as_str()))
    }
}

impl<'a> FileSymbols<'a> {
    /// By name and owner. There is none where two share those, as twins for different platforms do.
    fn records(&self) -> HashMap<(&str, Option<&str>), Option<WithFields<'_>>> {
        let mut records = HashMap::new();
        for (record, fields) in self.named().filter_map(|it| Some((it, self.fields(it)?))) {
            let key = (record.name.as_str(), record.owner.as_deref());
            records.entry(key).and_modify(|twin| *twin = None).or_insert(Some((record, fields)));
        }
        records
    }

    /// There are none unless the definition is a record.
    fn fields(&self, record: &Definition) -> Option<Vec<Declared>> {
        let (code, name) = (&self.code, record.head.start);
        let last = record.whole.end - 1 - usize::from(code.text(record.whole.end - 1) == ";");
        let is_record = match (code.language, code.before(name, 1)) {
            (Python, "class") => return self.python_fields(record),
            // A variant of an enumeration is a value.
            (Rust, word) => word == "struct" || record.sort == Sort::Value && code.text(name + 1) == "{",
            (Go, _) => {
                code.text(name + 1) == "struct"
                    || code.close(name + 1).is_some_and(|at| code.text(at + 1) == "struct")
            }
            (JavaScript, "interface") => true,
            // A literal of a union may be of its other member.
            (JavaScript, "type") => {
                !code.outermost(name..last).any(|at| matches!(code.text(at), "|" | "?" | "=>"))
            }
            _ => false,
        };
        let open = code.tokens[last].partner.filter(|open| is_record && code.text(*open) == "{")?;
        let mut is_gated = false;
        let field = |at: usize| {
            let (word, next) = (code.before(at, 1), code.text(at + 1));
            let is_first = code.starts_line(at) || matches!(word, "{" | "," | ";" | "readonly");
            is_gated |= code.text(at) == "[" && next == "cfg";
            let is_field = match code.language {
                Go => is_first && code.text(at) != "*" || word == "*" && code.starts_line(at - 1),
                Rust => next == ":",
                _ => is_first && matches!(next, ":" | "?" | "("),
            };
            (is_field && code.is_name(at)).then(|| (at, next != "?" && !std::mem::take(&mut is_gated)))
        };
        Some(code.outermost(open + 1..last).filter_map(field).collect())
    }

    fn python_fields(&self, class: &Definition) -> Option<Vec<Declared>> {
        let (code, body) = (&self.code, class.head.start..class.whole.end);
        let statements =
            Vec::from_iter(code.outermost(body.clone()).filter(|at| code.starts_line(*at)).chain([body.end]));
        let heading = || (class.whole.start..statements[0]).map(|at| code.text(at));
        let own =
            statements.windows(2).filter(|it| code.tokens[it[0]].indent == code.tokens[statements[0]].indent);
        if !heading().any(|word| PYTHON_RECORDS.contains(&word))
            || heading().any(|word| matches!(word, "total" | "init"))
            || own.clone().any(|it| code.text(it[0] + 1) == "__init__")
        {
            return None;
        }
        let field = |statement: &[usize]| {
            let (name, rest) = (statement[0], statement[0] + 1..statement[1]);
            let has = |words: &[&str]| rest.clone().any(|at| words.contains(&code.text(at)));
            // `Field(description="a")` and `Field(...)` give no default, and `Field(1)` does.
            let is_default = |sign: usize| {
                let is_described = matches!(code.text(sign + 1), "Field" | "field");
                !is_described || !matches!(code.text(sign + 3), "..." | ")") && code.text(sign + 4) != "="
            };
            let has_default =
                code.outermost(rest.clone()).find(|at| code.text(*at) == "=").is_some_and(is_default);
            let is_field =
                code.text(name + 1) == ":" && !code.text(name).starts_with('_') && !has(&["ClassVar"]);
            is_field.then(|| (name, !has_default && !has(&PYTHON_OPTIONS)))
        };
        Some(own.filter_map(field).collect())
    }

    /// The name of the record that a literal here builds. In Rust it may be written `Self`.
    pub(in crate::code) fn record_built_at(&self, at: usize) -> Option<&str> {
        self.code.literal(at)?;
        if self.code.text(at) != "Self" {
            return Some(self.code.text(at));
        }
        let above = self.definitions[..self.definitions.partition_point(|it| it.head.start < at)].last();
        let mut outwards = std::iter::successors(above, |it| self.parent(it));
        outwards.find(|it| it.sort == Sort::Block).map(|it| it.name.as_str())
    }
}

impl<'a> SourceCode<'a> {
    /// The literal of the type that is named here. There is none where another value is spread into it.
    pub(super) fn literal(&self, at: usize) -> Option<Literal<'a>> {
        if self.language == Python
            && let Some(list) = self.bracketed(at + 1)
        {
            let arguments = self.arguments(list)?;
            return Some(Literal { placed: arguments.placed.len(), named: arguments.named });
        }
        let open = self.literal_brace(at).filter(|open| self.text(*open) == "{")?;
        let parts = self.split(open + 1..self.close(open)?, false);
        if self.language == Go {
            // Only a literal without keys must give every field.
            let is_keyed = self.outermost(parts.first()?.clone()).any(|at| self.text(at) == ":");
            return (!is_keyed).then(|| Literal { placed: parts.len(), ..Literal::default() });
        }
        let key = |part: &Range<usize>| match self.text(part.start) {
            "." | "..." | "**" | "[" => None,
            key => Some(key.trim_matches(['"', '\''])),
        };
        Some(Literal { placed: 0, named: parts.iter().map(key).collect::<Option<_>>()? })
    }

    /// Where a literal of the type that is named here would open. Of a list of them, it is the first.
    fn literal_brace(&self, at: usize) -> Option<usize> {
        let word = self.before(at, 1);
        match self.language {
            Rust if matches!(word, "->" | "impl" | "for" | "struct" | "enum") => None,
            Rust => Some(at + 1),
            // A space before the brace makes it a function's body.
            Go if self.text(at + 1) == "{" && self.touches_next(at) => {
                let start = at - if word == "." { at.min(2) } else { 0 };
                let is_list = self.before(start, 1) == "]" || self.before(start, 1) == "*";
                Some(at + 1 + usize::from(is_list))
            }
            JavaScript if word == "satisfies" => self.tokens.get(at.checked_sub(2)?)?.partner,
            JavaScript | Python if word == ":" => {
                let next = self.after_generics(at + 1).unwrap_or(at + 1);
                match [0, 1, 2, 3].map(|offset| self.text(next + offset)) {
                    ["=", ..] => Some(next + 1),
                    ["=>", "(", ..] => Some(next + 2),
                    ["[", "]", "=", "["] => Some(next + 4),
                    ["{", ..] if self.before(at, 2) == ")" => {
                        let mut body = self.outermost(next + 1..self.close(next)?);
                        body.find(|it| self.text(*it) == "return").map(|it| it + 1)
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
