//! One name that both sides add in one scope. git keeps both, and then the build fails or one hides the other.

use std::{
    collections::{HashMap, HashSet},
    hash::{Hash, Hasher},
};

use xxhash_rust::xxh3::Xxh3Default;

use super::{
    definitions::{Access, Definition, Sort},
    language::{Language, Language::*},
    revision::{Added, Revision},
    symbols::FileSymbols,
};

/// Go builds a file whose name ends in one of these only for that system or processor.
const GO_TARGETS: &str = "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris \
    wasip1 windows zos 386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm";

/// A name that may be defined only once in its scope.
struct NewName {
    added: Added,
    /// The hash of its scope, its name and whatever tells overloads apart.
    key: u64,
    /// The hash of the `cfg`, `#if` or build tag that it is compiled under, or 0.
    condition: u64,
    /// The hash of its tokens and of the older definition above it.
    text_and_place: u64,
}

pub(crate) fn duplicates(ours: &Revision<'_>, theirs: &Revision<'_>) -> Vec<[Added; 2]> {
    if namespace(ours.path) != namespace(theirs.path) {
        return Vec::new();
    }
    let [own, others] = [ours, theirs]
        .map(|file| file.with_symbols(|old, new| new_entries(file.path, old, new)).unwrap_or_default());
    // git makes one of the same lines that both sides put in the same place.
    let shared: HashSet<u64> = others.iter().map(|it| it.text_and_place).collect();
    let others: HashMap<u64, &NewName> = others.iter().map(|it| (it.key, it)).collect();
    let pair = |entry: NewName| {
        let other = others.get(&entry.key)?;
        let are_built_together =
            entry.condition == other.condition || entry.condition.min(other.condition) == 0;
        let is_merged = ours.path == theirs.path && shared.contains(&entry.text_and_place);
        (are_built_together && !is_merged).then(|| [entry.added, other.added.clone()])
    };
    own.into_iter().filter_map(pair).collect()
}

/// Names can clash only between files that have the same: a file's path, or in Go its folder.
pub(super) fn namespace(path: &str) -> &str {
    if Language::of(path) == Some(Go) { path.rsplit_once('/').map_or("", |(folder, _)| folder) } else { path }
}

fn new_entries(path: &str, old: &FileSymbols<'_>, new: &FileSymbols<'_>) -> Vec<NewName> {
    // A name that was only declared before, as by a prototype, is still free to be defined.
    let mut is_taken: HashMap<u64, bool> = HashMap::new();
    for (definition, key) in
        old.definitions.iter().zip(old.keys(path)).filter_map(|(it, key)| Some((it, key?)))
    {
        *is_taken.entry(key).or_default() |= old.is_exclusive(definition);
    }
    let (mut entries, mut above) = (Vec::new(), 0);
    for ((definition, key), condition) in new.definitions.iter().zip(new.keys(path)).zip(new.conditions(path))
    {
        let Some(key) = key else { continue };
        if is_taken.get(&key) != Some(&true) && new.is_exclusive(definition) {
            // What a type holds has entries of its own.
            let end =
                if definition.sort == Sort::Function { definition.whole.end } else { definition.head.end };
            let text = Vec::from_iter((definition.head.start..end).map(|at| new.code.text(at)));
            let text_and_place = hash((key, above, text));
            entries.push(NewName { added: Added::new(new, definition), key, condition, text_and_place });
        } else if is_taken.contains_key(&key) {
            above = key;
        }
    }
    entries
}

impl FileSymbols<'_> {
    /// For each definition, the hash of its scope and name. One in a function, an `if` or an object has none.
    fn keys(&self, path: &str) -> Vec<Option<u64>> {
        // A Go file that builds ignore is a program of its own.
        let is_apart =
            self.code.language == Go && build_tag(self.code.source).is_some_and(|it| it.ends_with(" ignore"));
        let (mut keys, top) = (Vec::<Option<u64>>::new(), hash((self.package(), is_apart.then_some(path))));
        for definition in &self.definitions {
            let scope = definition.parent.map_or(Some(top), |parent| keys[parent]);
            let key =
                |scope| hash((scope, &definition.name, &definition.owner, self.variant(definition, path)));
            keys.push(scope.filter(|_| self.is_member(definition)).map(key));
        }
        keys
    }

    /// Whether a definition starts a line directly in its file, type or block.
    fn is_member(&self, definition: &Definition) -> bool {
        let (code, parent) = (&self.code, self.parent(definition));
        let bracket = code.tokens[definition.head.start].within;
        match parent {
            _ if definition.access == Access::Local || !code.starts_line(definition.whole.start) => false,
            Some(parent) if matches!(parent.sort, Sort::Function | Sort::Value) => false,
            Some(parent) if code.language.indents_bodies() => {
                let first = code.tokens[parent.head.end..]
                    .iter()
                    .find(|it| it.indent.is_some() && it.within.is_none());
                first.is_some_and(|it| it.indent == code.tokens[definition.whole.start].indent)
            }
            Some(parent) => {
                bracket.is_some_and(|open| code.tokens[open].within == code.tokens[parent.head.start].within)
            }
            // Go lists constants, variables and types in round brackets.
            None => match bracket {
                Some(open) => {
                    code.language == Go && code.text(open) == "(" && code.tokens[open].within.is_none()
                }
                None => code.tokens[definition.whole.start].indent == Some(0),
            },
        }
    }

    /// The words that tell a definition from others of its name that may stand beside it.
    fn variant<'a>(&'a self, definition: &'a Definition, path: &str) -> Vec<&'a str> {
        let (code, name) = (&self.code, definition.head.start);
        let parameters = definition.parameters.iter().flatten();
        let types = parameters.flat_map(|it| it.of_type.iter().map(String::as_str).chain([","]));
        let heading =
            || (name..definition.whole.end).map(|at| code.text(at)).take_while(|it| *it != "{").take(60);
        match (code.language, definition.sort) {
            (_, Sort::Block) => heading().chain(["{"]).collect(),
            (C, Sort::Type) => vec!["struct"],
            (C, Sort::Function) if path.ends_with(".c") => Vec::new(),
            (C | CSharp | Jvm, Sort::Function) => types
                .chain([if code.text(definition.head.end + 1) == "const" { "const" } else { "(" }])
                .collect(),
            (Swift, Sort::Function) => heading().collect(),
            (Dart | JavaScript, Sort::Function) => {
                self.lead(definition).filter(|it| matches!(*it, "get" | "set" | "static")).collect()
            }
            // TypeScript lets a type and a value share a name.
            (JavaScript, Sort::Type) if code.before(name, 1) != "class" => vec!["type"],
            (Ruby, Sort::Function) => [code.before(name, 1), code.text(name + 1)]
                .into_iter()
                .filter(|it| matches!(*it, "." | "="))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Whether a second definition with the same key would be a mistake.
    fn is_exclusive(&self, definition: &Definition) -> bool {
        let (code, name) = (&self.code, definition.name.as_str());
        let is_marked = |words: &[&str]| self.lead(definition).any(|it| words.contains(&it));
        let has_body =
            || (definition.head.end..definition.whole.end).any(|at| matches!(code.text(at), "{" | "=>"));
        match (code.language, definition.sort) {
            _ if name == "_" => false,
            (_, Sort::Block) => code.before(definition.head.start, 1) == "mod",
            (Go, Sort::Function) => name != "init" || definition.owner.is_some(),
            (Python, Sort::Function) => !is_marked(&["overload", "setter", "deleter", "register"]),
            // A variable may be assigned twice.
            (Python | Ruby, Sort::Value) => !name.contains(char::is_lowercase),
            // Elixir's functions have clauses, and Ruby's classes can be opened again.
            (Elixir, Sort::Function) | (Ruby, Sort::Type) | (Shell, Sort::Value) => false,
            (C, _) if is_marked(&["define"]) => true,
            // `TEST(name) {` only calls a macro.
            (C, Sort::Function) => has_body() && name.contains(char::is_lowercase),
            (JavaScript, Sort::Function) => has_body(),
            _ => !is_marked(&["partial", "extern", "template"]),
        }
    }

    /// For each definition, the hash of what it is compiled under, or 0.
    fn conditions(&self, path: &str) -> Vec<u64> {
        let code = &self.code;
        let of_file = if code.language == Go { go_condition(path, code.source) } else { 0 };
        let (mut conditions, mut directives, mut read) = (Vec::<u64>::new(), Vec::<u64>::new(), 0);
        for definition in &self.definitions {
            for at in (read..definition.head.start).filter(|at| code.text(*at) == "#") {
                let line = || hash(code.lines_around(at..at + 1, 200).trim());
                match code.text(at + 1) {
                    "if" | "ifdef" | "ifndef" => directives.push(line()),
                    "else" | "elif" => {
                        directives.last_mut().into_iter().for_each(|it| *it = hash((*it, line())))
                    }
                    "endif" => _ = directives.pop(),
                    _ => {}
                }
            }
            read = definition.head.start;
            let cfg = (definition.whole.start..read)
                .find(|at| code.text(*at) == "cfg")
                .and_then(|at| code.bracketed(at + 1));
            let own = cfg.map(|list| hash(Vec::from_iter(list.map(|at| code.text(at)))));
            let inherited = definition.parent.map_or(of_file, |parent| conditions[parent]);
            conditions.push(own.or(directives.last().copied()).unwrap_or(inherited));
        }
        conditions
    }
}

fn build_tag(source: &str) -> Option<&str> {
    let mut head = source.lines().take_while(|line| !line.starts_with("package "));
    head.find(|line| line.starts_with("//go:build") || line.starts_with("// +build")).map(str::trim)
}

fn go_condition(path: &str, source: &str) -> u64 {
    let tag = build_tag(source);
    let suffixes = path.trim_end_matches(".go").trim_end_matches("_test").rsplit('_').take(2);
    let targets = Vec::from_iter(suffixes.take_while(|it| GO_TARGETS.split(' ').any(|target| target == *it)));
    if tag.is_none() && targets.is_empty() { 0 } else { hash((tag, targets)) }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}
