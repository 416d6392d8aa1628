//! Nearly the same function, which both sides add in different files.

use std::collections::HashSet;

use super::{
    definitions::{Definition, Sort},
    language::{Language, Language::Go},
    likeness::{Body, Sketch},
    revision::{Added, Revision},
    symbols::FileSymbols,
};

/// Copies share this percentage of their bodies.
const LIKENESS: usize = 70;
/// Functions of different names must share this much, since `canViewBoard` and `canViewLink` are alike on purpose.
const RENAMED_LIKENESS: usize = 85;
/// The sketches of such bodies agree in fewer of their 32 bytes about once in 500 times.
const AGREEING_BYTES: usize = 15;
const SMALLEST_BODY: usize = 10;
/// A body that makes no decision must be this large, or it is a getter or a list of settings.
const SMALLEST_PLAIN_BODY: usize = 15;
const LARGEST_WRAPPER: usize = 30;
/// A file that gains more functions is generated, or was brought in from elsewhere.
const MOST_FUNCTIONS: usize = 200;
const DECISIONS: [&str; 10] =
    ["if", "unless", "for", "foreach", "while", "match", "switch", "case", "when", "?"];
/// Languages and frameworks ask for functions of these names, so they are alike without being copies.
const ROLES: &str =
    "main init new default setup teardown upgrade downgrade handler get post put patch delete";

struct NewFunction {
    added: Added,
    body: Body,
    /// It is a public method, which an interface may ask of several types.
    may_be_required: bool,
}

impl NewFunction {
    fn likeness_as_copy(&self, other: &Self) -> Option<usize> {
        let least = match self.added.name == other.added.name {
            true if self.may_be_required && other.may_be_required => return None,
            true => LIKENESS,
            false => RENAMED_LIKENESS,
        };
        Some(self.body.likeness(&other.body)).filter(|likeness| *likeness >= least)
    }
}

pub(crate) fn copies(ours: &Revision<'_>, theirs: &Revision<'_>) -> Vec<[Added; 2]> {
    if ours.path == theirs.path || Language::of(ours.path) != Language::of(theirs.path) {
        return Vec::new();
    }
    let [own, others] = [ours, theirs]
        .map(|file| file.with_symbols(|old, new| candidates(new, &new.added_since(old))).unwrap_or_default());
    let pair = |one: NewFunction| {
        let scored = others.iter().filter_map(|other| Some((one.likeness_as_copy(other)?, other)));
        let (_, other) = scored.max_by_key(|(likeness, _)| *likeness)?;
        Some([one.added, other.added.clone()])
    };
    own.into_iter().filter_map(pair).collect()
}

pub(super) fn sketches(file: &FileSymbols<'_>, added: &[&Definition]) -> Vec<Sketch> {
    candidates(file, added).iter().map(|it| it.body.sketch()).collect()
}

pub(super) fn may_be_copies(one: &Sketch, other: &Sketch) -> bool {
    one.iter().zip(other).filter(|(one, other)| one == other).count() >= AGREEING_BYTES
}

fn candidates(file: &FileSymbols<'_>, added: &[&Definition]) -> Vec<NewFunction> {
    let functions = Vec::from_iter(added.iter().filter(|it| it.sort == Sort::Function));
    if functions.len() > MOST_FUNCTIONS {
        return Vec::new();
    }
    let neighbours: HashSet<&str> = functions.iter().map(|it| it.name.as_str()).collect();
    let candidate = |function: &&Definition| {
        let (body, words) = (file.body(function), file.body_tokens(function).map(|at| file.code.text(at)));
        let decides = words.clone().any(|word| DECISIONS.contains(&word));
        // Wrappers read alike, though each hands the work to the functions of its own file.
        let is_wrapper =
            body.size() <= LARGEST_WRAPPER && words.clone().any(|word| neighbours.contains(word));
        let is_enough = if decides {
            body.size() >= SMALLEST_BODY
        } else {
            body.size() >= SMALLEST_PLAIN_BODY && !is_wrapper
        };
        is_enough.then(|| NewFunction {
            added: Added::new(file, function),
            body,
            may_be_required: function.owner.is_some() && !is_private(file, function),
        })
    };
    functions.into_iter().filter(|it| !is_boilerplate(file, it)).filter_map(candidate).collect()
}

fn is_private(file: &FileSymbols<'_>, method: &Definition) -> bool {
    method.name.starts_with('_')
        || file.code.language == Go && method.name.starts_with(char::is_lowercase)
        || file.lead(method).any(|word| matches!(word, "private" | "static" | "staticmethod"))
}

fn is_boilerplate(file: &FileSymbols<'_>, function: &Definition) -> bool {
    let name = file.written_name(function).to_lowercase();
    let is_test = ["test", "benchmark", "fuzz", "example"].iter().any(|start| name.starts_with(start))
        || file.lead(function).any(|word| matches!(word, "test" | "Test" | "fixture" | "Fact" | "Theory"));
    let is_constructor = function.owner.as_ref() == Some(&function.name) || name.starts_with("__");
    let is_inner = match file.parent(function) {
        Some(parent) => matches!(parent.sort, Sort::Function | Sort::Value),
        None => file.code.tokens[function.head.start].within.is_some(),
    };
    is_test || is_constructor || is_inner || ROLES.split(' ').any(|role| role == name)
}
