//! What a definition belongs to, and whether a use says so. Only such a use counts for a common name.

use super::{
    Removal,
    common::is_common,
    mentions::{Mention, Usage},
};
use crate::code::{definitions::Access, language::Language::*, symbols::FileSymbols};

/// These files stand for their folder.
const FRONT_FILES: [&str; 3] = ["__init__", "index", "mod"];

/// So that the variable `mail_box` matches the type `MailBox`.
fn plain(word: &str) -> String {
    word.replace(['_', '-'], "").to_lowercase()
}

/// A common name that a token has, together with the word through which it is reached, if there is one.
pub(in crate::code) fn qualified_name(file: &FileSymbols<'_>, at: usize) -> Option<String> {
    let (code, name) = (&file.code, file.code.text(at));
    let word = if code.is_reached(at) { code.before(at, 2) } else { "" };
    is_common(name).then(|| qualified(word, name))
}

fn qualified(word: &str, name: &str) -> String {
    format!("{}.{name}", plain(word))
}

impl Removal {
    /// The ways in which another file could name it, if its name is a common one.
    pub(in crate::code) fn qualified_names(&self) -> Option<impl Iterator<Item = String>> {
        let words = [Some(""), self.definition.owner.as_deref(), self.module(), self.package.as_deref()];
        is_common(self.name()).then(|| words.into_iter().flatten().map(|word| qualified(word, self.name())))
    }

    fn module(&self) -> Option<&str> {
        self.stem().rsplit('/').find(|part| !FRONT_FILES.contains(part))
    }

    pub(super) fn belongs_to(&self, word: &str) -> bool {
        self.definition.owner.as_deref().is_some_and(|owner| plain(owner) == plain(word))
    }

    /// Whether a mention names the definition's type, object or module, or stands beside it in its file.
    pub(super) fn is_named_by(&self, mention: &Mention<'_>, outline: &FileSymbols<'_>, path: &str) -> bool {
        let (access, is_home) = (self.definition.access, path == self.path);
        let is_module = |word: &str| {
            self.module()
                .into_iter()
                .chain(self.package.as_deref())
                .any(|module| plain(module) == plain(word))
        };
        // A bare word in lower case is too often a variable.
        let is_word = mention.usage == Usage::Reference || self.language == Ruby && mention.through.is_none();
        if is_word && !self.name().starts_with(char::is_uppercase) {
            return false;
        }
        match mention.through {
            Some(("self" | "Self" | "this" | "cls", _)) => is_home,
            Some((word, _)) => self.belongs_to(word) || access != Access::Method && is_module(word),
            None if is_home => access != Access::Method || !self.language.needs_receiver(),
            None => outline
                .source_of(self.name())
                .is_some_and(|words| words.into_iter().filter(|word| *word != self.name()).any(is_module)),
        }
    }
}
