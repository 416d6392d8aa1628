//! Decides whether a use is of the definition that was removed, and whether what remains serves it.

use std::{cell::LazyCell, collections::HashSet, ops::Range};

use serde::{Deserialize, Serialize};

use super::{
    Removal,
    common::{is_common, is_compound},
    mentions::{Mention, Usage},
};
use crate::{
    base::text::shorten,
    code::{
        content::Content,
        definitions::{Access, Definition, Sort},
        diff::Diff,
        language::Language::*,
        revision::Revision,
        symbols::{FileSymbols, LONGEST_LINE, source_text},
    },
};

/// Folders that say nothing of which Java package is meant.
const PLAIN_FOLDERS: [&str; 8] = ["src", "lib", "main", "java", "com", "org", "io", "net"];

/// Only this many of a file's new mentions of one name are judged.
const MOST_USES: usize = 100;

/// What the remover's tree still has under a name.
#[derive(Clone, Default)]
pub(crate) struct Remains {
    /// Each with its heading, if it is new or in the file that lost one.
    definitions: Vec<(Definition, Option<String>)>,
    /// The name is now imported or assigned, or comes from something that is not understood.
    is_provided: bool,
    is_still_used: bool,
}

/// What a file's code does with a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Holding {
    Uses,
    MayDefine,
}

/// A use that will break.
pub(crate) struct Break {
    /// Counted from 1.
    pub(crate) line: usize,
    pub(crate) text: String,
    pub(crate) new: Option<String>,
    pub(crate) is_gone: bool,
    /// A record's new required field that the literal lacks. `new` is then that field's line.
    pub(crate) field: Option<String>,
}

impl Remains {
    /// Takes in a file that the remover has not changed, and that only uses the name.
    pub(crate) fn add_use(&mut self) {
        self.is_still_used = true;
    }

    /// Takes in one of the remover's files.
    pub(crate) fn add(&mut self, removal: &Removal, file: &Revision<'_>) {
        let (name, is_home) = (removal.name(), file.path == removal.path);
        if !file.after.text().is_some_and(|text| removal.is_spelled_in(text)) {
            return;
        }
        let Some([before, after]) = file.texts() else {
            self.is_provided = true;
            return;
        };
        let outline = FileSymbols::new(removal.language, &after);
        let known: HashSet<&str> = before.trim_start_matches('\u{feff}').lines().map(str::trim).collect();
        let new_lines = Vec::from_iter(outline.code.source.lines().map(|line| !known.contains(line.trim())));
        let is_new = |line: usize| new_lines.get(line) == Some(&true);
        for found in outline.definitions_of(name).filter(|it| is_home || it.access != Access::Local) {
            let is_fresh = found.lines.clone().any(is_new);
            // A declaration that was left behind defines nothing.
            if is_fresh || !found.is_prototype || removal.definition.is_prototype {
                self.definitions.push((found.clone(), (is_fresh || is_home).then(|| outline.heading(found))));
            }
        }
        for mention in outline.mentions(name) {
            self.is_still_used |= matches!(mention.usage, Usage::Call | Usage::Reference);
            self.is_provided |= match mention.usage {
                Usage::Call => false,
                Usage::Import | Usage::Binding if is_home => true,
                Usage::Binding if mention.through.is_some() => true,
                _ => is_new(mention.line),
            };
        }
    }
}

impl Removal {
    pub(crate) fn holding(&self, text: &[u8]) -> Option<Holding> {
        if !self.is_spelled_in(text) {
            return None;
        }
        let Some(text) = source_text(text) else { return Some(Holding::MayDefine) };
        let usages =
            FileSymbols::new(self.language, &text).mentions(self.name()).into_iter().map(|it| it.usage);
        let may_define = usages.map(|usage| matches!(usage, Usage::Binding | Usage::Label)).max()?;
        Some(if may_define { Holding::MayDefine } else { Holding::Uses })
    }

    /// Whether a version of its file has the definition.
    pub(crate) fn is_in(&self, content: &Content) -> bool {
        let text = String::from_utf8_lossy(content.text().unwrap_or_default());
        let file = FileSymbols::new(self.language, &text);
        file.definitions_of(self.name()).any(|it| {
            it.parameters == self.definition.parameters
                && self.growth.as_ref().is_none_or(|growth| !growth.is_in(&file, it))
        })
    }

    /// Whether the user's change to a file brings a definition of the name.
    pub(crate) fn is_replaced_in(&self, file: &Revision<'_>) -> bool {
        let has_name = file.after.text().is_some_and(|text| self.is_spelled_in(text));
        let Some(texts) = file.texts().filter(|_| has_name || file.path == self.path) else { return false };
        let [before, after] = texts.map(|text| {
            let outline = FileSymbols::new(self.language, &text);
            let defined = outline.definitions_of(self.name()).filter(|it| !it.is_prototype);
            defined.map(|it| it.parameters.clone()).collect::<Vec<_>>()
        });
        before != after
    }

    /// The first use that the user's change to a file adds, and that `remains` cannot serve.
    pub(crate) fn breaks(&self, file: &Revision<'_>, remains: &Remains) -> Option<Break> {
        let [before, after] = file.texts()?;
        let is_home = file.path == self.path;
        let outline = FileSymbols::new(self.language, &after);
        if !is_home
            && (self.definition.access == Access::Local
                || outline.definitions_of(self.name()).any(|it| !it.is_prototype))
        {
            return None;
        }
        let mentions = self.mentions_in(&outline);
        let earlier = LazyCell::new(|| self.mentions_in(&FileSymbols::new(self.language, &before)));
        let diff = Diff::new(before.as_bytes(), after.as_bytes());
        // A line that was only reworded has a use that the remover has seen.
        let is_added = |mention: &&Mention<'_>| {
            let count = |all: &[Mention<'_>], lines: &Range<usize>| {
                all.partition_point(|it| it.line < lines.end)
                    - all.partition_point(|it| it.line < lines.start)
            };
            let hunk = diff.hunks.get(diff.hunks.partition_point(|hunk| hunk.after.end <= mention.line));
            hunk.filter(|hunk| hunk.after.contains(&mention.line)).is_some_and(|hunk| {
                // A literal may call its record `Self`, and so need not spell the name.
                let may_have_had = self.is_of_new_field()
                    || diff.before[hunk.before.clone()].iter().any(|line| self.is_spelled_in(line));
                !may_have_had || count(&mentions, &hunk.after) > count(&earlier, &hunk.before)
            })
        };
        let is_shadowed = |mention: &Mention<'_>| {
            let is_apart = mention.usage == Usage::Call && matches!(self.language, Jvm | CSharp);
            // `error.status = 1` does not hide the `status` of `response`.
            let hides = |binding: &Mention<'_>| match (binding.through, mention.through) {
                (Some((theirs, _)), Some((ours, _))) => theirs == ours || !self.belongs_to(ours),
                (theirs, ours) => theirs == ours,
            };
            !is_apart && mentions.iter().any(|it| it.usage == Usage::Binding && hides(it))
        };
        let mut uses: Vec<_> =
            mentions.iter().filter(is_added).take(MOST_USES).filter(|it| !is_shadowed(it)).collect();
        // A call says more than the import that goes with it.
        uses.sort_by_key(|mention| mention.usage == Usage::Import);
        uses.into_iter().find_map(|mention| {
            let is_tied = self.is_meant_by(mention, &outline, file.path)?;
            let is_gone = remains.definitions.is_empty() && self.growth.is_none();
            let mut field = None;
            let new = if let Some(growth) = &self.growth {
                let has_namesake =
                    remains.definitions.iter().filter(|(it, _)| it.sort == self.definition.sort).count() > 1;
                let is_sure = !has_namesake || self.is_named_by(mention, &outline, file.path);
                let lacked = growth.lacked_by(&outline.code.literal(mention.at)?).filter(|_| is_sure)?;
                field = Some(lacked.name.clone());
                lacked.new_line.clone()
            } else if is_gone {
                let is_sure = if is_common(self.name()) {
                    // A method that is simply gone may have overridden a library's.
                    self.definition.owner.is_none() || self.successor.is_some()
                } else {
                    is_tied || is_compound(self.name()) || !remains.is_still_used
                };
                (is_sure && !remains.is_provided && !self.definition.overrides)
                    .then(|| self.successor.clone())?
            } else {
                let (definition, heading) = self.misfit(mention, remains)?;
                field = self.new_field_of(definition);
                Some(heading.clone())
            };
            let text = shorten(outline.code.source.lines().nth(mention.line)?.trim(), LONGEST_LINE);
            Some(Break { line: mention.line + 1, text, new, is_gone, field })
        })
    }

    /// Only literals can lack a new field.
    fn mentions_in<'a>(&self, file: &FileSymbols<'a>) -> Vec<Mention<'a>> {
        if self.growth.is_none() {
            return file.mentions(self.name());
        }
        let is_named = |at: &usize| [self.name(), "Self"].contains(&file.code.text(*at));
        let named = (0..file.code.tokens.len()).filter(is_named);
        named.filter(|at| file.record_built_at(*at) == Some(self.name())).map(|at| file.mention(at)).collect()
    }

    /// The new required field of a record whose fields are its parameters, as in Java and Kotlin.
    fn new_field_of(&self, new: &Definition) -> Option<String> {
        let old = self.definition.parameters.as_ref().filter(|_| new.sort == Sort::Type)?;
        let mut fields = new.parameters.iter().flatten().filter(|it| !it.is_optional);
        fields.find(|field| old.iter().all(|it| it.name != field.name)).map(|field| field.name.clone())
    }

    /// Nothing if a mention cannot be a use of this definition. Otherwise, whether the file says that it is.
    fn is_meant_by(&self, mention: &Mention<'_>, outline: &FileSymbols<'_>, path: &str) -> Option<bool> {
        let (Definition { name, access, .. }, language) = (&self.definition, self.language);
        if is_common(name) && !self.is_named_by(mention, outline, path) {
            return None;
        }
        let is_use = match mention.usage {
            Usage::Binding | Usage::Label => false,
            Usage::Reference => !self.needs_a_call(),
            Usage::Call | Usage::Import => true,
        };
        let is_module = |word: &str| {
            let mut parts = self.stem().split(['/', '-', '.']).chain(self.package.as_deref());
            word == "."
                || !(language == Jvm && PLAIN_FOLDERS.contains(&word))
                    && parts.any(|part| part.eq_ignore_ascii_case(word))
        };
        let source = outline.source_of(mention.root);
        let is_imported = source.as_ref().is_some_and(|words| words.iter().any(|word| is_module(word)));
        let is_foreign = !is_imported
            && source.is_some_and(|words| match language {
                // A crate's or a namespace's name need not be in any path.
                Rust => {
                    !is_compound(name) && !self.path.ends_with("lib.rs")
                        || words.first().is_some_and(|it| ["std", "core", "alloc"].contains(it))
                }
                _ => mention.through.is_none() || *access == Access::Free || !is_compound(name),
            });
        let is_within_reach = match (access, mention.through) {
            (Access::Method, None) => !language.needs_receiver() || path == self.path && language == Python,
            (Access::Free | Access::Local, Some((owner, "." | "?." | "->")))
                if language.needs_receiver() || language == C =>
            {
                let is_alias = is_imported
                    || is_module(owner)
                    || matches!(owner, "exports" | ")") && language == JavaScript;
                is_alias && !matches!(language, C | Rust | Php)
            }
            _ => true,
        };
        let is_named = mention.through.is_some_and(|(owner, _)| is_module(owner));
        (is_use && is_within_reach && !is_foreign).then_some(is_imported || is_named || path == self.path)
    }

    /// The new definition and its heading, if a call suited the old parameters and suits none of those that are left.
    fn misfit<'a>(
        &self,
        mention: &Mention<'_>,
        remains: &'a Remains,
    ) -> Option<(&'a Definition, &'a String)> {
        let (arguments, old) = (mention.arguments.as_ref()?, self.definition.parameters.as_ref()?);
        let suited = arguments.fit(old, self.language);
        let serves = |(definition, heading): &(Definition, Option<String>)| match &definition.parameters {
            Some(new) => {
                (!suited || arguments.fit(new, self.language))
                    && !arguments.are_displaced(old, new, self.language)
            }
            // In its own file, a value of that name is how the function is exported.
            None => definition.sort != Sort::Type && heading.is_none(),
        };
        let mut left = remains.definitions.iter();
        // JavaScript lets a call leave out arguments.
        let was_right = suited || self.language == JavaScript;
        let is_broken = mention.usage == Usage::Call && was_right && !left.clone().any(serves);
        left.find_map(|(it, heading)| {
            Some((it, heading.as_ref().filter(|_| is_broken && it.parameters.is_some())?))
        })
    }
}
