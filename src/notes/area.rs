//! The cleaned name of a file, folder or topic, and the key by which it is matched.

use serde::{Deserialize, Serialize};

use crate::base::text::fold;

/// Keys are indexed, and PostgreSQL refuses index entries above 2,704 bytes.
const KEY_BYTES: usize = 2000;

/// Stands for `::` in a key, so that modules nest like folders without being mistaken for them.
pub(crate) const MODULE_SEPARATOR: &str = "/:";

/// An area, cleaned. `Workspace::area` is the way in for anything that a user typed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Area {
    shown: String,
    /// Folded segments joined by `/`, without any place in the file. Empty for the whole project.
    key: String,
}

impl Area {
    /// Cleans by the text alone. Cleaning the result again changes nothing.
    pub(crate) fn clean(text: &str) -> Self {
        let mut shown = text.to_owned();
        loop {
            // One pass can uncover work for the next, as in `./ a`.
            let cleaner = clean_once(&shown);
            if cleaner == shown {
                return Self { key: key_of(&shown), shown };
            }
            shown = cleaner;
        }
    }

    /// A path that git or the disk gave, in which `*` and `:12` are part of the name.
    pub(crate) fn of_file(path: &str) -> Self {
        let mut key = fold(path);
        key.truncate(key.floor_char_boundary(KEY_BYTES));
        Self { shown: path.to_owned(), key }
    }

    pub(crate) fn stored(shown: String, key: String) -> Self {
        Self { shown, key }
    }

    pub(crate) fn shown(&self) -> &str {
        &self.shown
    }

    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    /// The area without its place in the file.
    pub(crate) fn path(&self) -> &str {
        self.parts().0
    }

    /// `:42`, `#L42`, `::parse` or nothing.
    pub(crate) fn place(&self) -> &str {
        self.parts().1
    }

    fn parts(&self) -> (&str, &str) {
        let shown = self.shown.as_str();
        if let Some(star) =
            shown.find('*').filter(|_| !self.key.contains('*') && !split_place(shown).1.contains('*'))
        {
            let (folder, pattern) = shown.split_at(shown[..star].rfind('/').map_or(0, |slash| slash + 1));
            return (if self.key.is_empty() { "." } else { folder }, pattern);
        }
        let (file, place) = split_any_place(shown);
        if place.is_empty() || self.key.ends_with(&fold(place)) { (shown, "") } else { (file, place) }
    }

    /// Matches `configure:3` as the file `configure`, for a caller that has seen that file.
    pub(crate) fn as_place_in_file(&self) -> Option<Self> {
        let (file, place) = split_any_place(&self.shown);
        (!place.is_empty() && self.place().is_empty())
            .then(|| Self { shown: self.shown.clone(), key: key_of(file) })
    }

    /// Keeps the pattern that an area was stored with, which cleaning reduced to its folder.
    pub(crate) fn with_pattern_of(self, stored: &str) -> Self {
        let before = stored
            .split_once('*')
            .map(|(before, _)| before)
            .filter(|_| is_path(stored) && !self.shown.contains('*'));
        let Some(before) = before else { return self };
        let pattern = stored[before.rfind(['/', '\\']).map_or(0, |slash| slash + 1)..].trim();
        let folder = if self.is_whole_project() { "" } else { &self.shown };
        Self { shown: format!("{folder}{pattern}"), key: self.key }
    }

    pub(crate) fn is_whole_project(&self) -> bool {
        self.key.is_empty()
    }

    /// Whether this could name something below the repository's root.
    pub(crate) fn is_inside(&self) -> bool {
        let path = self.path();
        self.is_path() && !is_absolute(path) && path != ".." && !path.starts_with("../")
    }

    /// Whether it is no module path and no URL. A file called `a::b` differs from that module by its key.
    pub(crate) fn is_path(&self) -> bool {
        is_path(self.path()) || (!is_url(&self.shown) && self.key == fold(&self.shown))
    }

    /// The keys of the areas that enclose this one, nearest first, ending with the whole project.
    pub(crate) fn enclosing_keys(&self) -> impl Iterator<Item = &str> {
        enclosing_keys(&self.key)
    }
}

pub(crate) fn enclosing_keys(key: &str) -> impl Iterator<Item = &str> {
    let folders = key.rmatch_indices('/').filter(|(at, _)| *at > 0).map(|(at, _)| &key[..at]);
    folders.chain((!key.is_empty()).then_some(""))
}

/// Whether `outer` is `inner`, or holds it by whole segments.
pub(crate) fn encloses(outer: &str, inner: &str) -> bool {
    outer.is_empty() || inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether this is a pattern such as `*.md`, which has no folder to stand for.
pub(crate) fn is_bare_glob(text: &str) -> bool {
    let text = text.trim();
    text.contains('*') && !matches!(text, "*" | "./*" | "/*")
}

pub(crate) fn means_whole_project(text: &str) -> bool {
    matches!(text, "." | "./" | "/" | "*" | ".\\" | "\\")
}

/// Module paths and URLs are names in their own right: no directory comes before them.
pub(crate) fn is_path(text: &str) -> bool {
    !is_module(text) && !is_url(text)
}

pub(crate) fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || matches!(path.as_bytes(), [drive, b':', b'/', ..] if drive.is_ascii_alphabetic())
}

fn is_module(text: &str) -> bool {
    text.split_once("::").is_some_and(|(head, _)| !head.is_empty() && !looks_like_file(head))
}

fn is_url(text: &str) -> bool {
    let is_scheme =
        |scheme: &str| scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric());
    text.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme))
}

/// Whether this is one word, such as `deploy`, that does not look like a file's name.
pub(crate) fn is_plain_word(text: &str) -> bool {
    !text.is_empty() && !looks_like_file(text) && !text.contains([':', '*', '#'])
}

/// Tells `a.rs:42` and `Makefile:42` from `ticket:42`, which is a name of its own.
fn looks_like_file(text: &str) -> bool {
    text.contains(['/', '\\', '.'])
        || (text.ends_with("file") && text != "file" && text != "profile")
        || matches!(text, "README" | "LICENSE" | "CHANGELOG" | "CODEOWNERS" | "BUILD")
}

/// Splits `a.rs:42:7` into the file and the place in it.
pub(crate) fn split_place(text: &str) -> (&str, &str) {
    Some(split_any_place(text)).filter(|(file, _)| looks_like_file(file)).unwrap_or((text, ""))
}

fn split_any_place(text: &str) -> (&str, &str) {
    if !is_path(text) {
        return (text, "");
    }
    let is_place = |place: &str| {
        let lines = place.strip_prefix("#L").or_else(|| place.strip_prefix(':')).unwrap_or_default();
        let is_lines = lines.starts_with(|first: char| first.is_ascii_digit())
            && lines.bytes().all(|byte| byte.is_ascii_digit() || b":-LC".contains(&byte));
        is_lines || (place.starts_with("::") && !place.contains(['/', '\\']))
    };
    let splits = text.match_indices([':', '#']).map(|(at, _)| text.split_at(at));
    let mut places = splits.filter(|(_, place)| is_place(place));
    places.next().filter(|(file, _)| !file.is_empty()).unwrap_or((text, ""))
}

fn clean_once(text: &str) -> String {
    let text = text.trim();
    if is_url(text) {
        return text.to_owned();
    }
    if is_module(text) {
        let module = text.split_once('*').map_or(text, |(before, _)| before);
        return module.trim_end_matches(':').to_owned();
    }
    let (path, place) = split_place(text);
    let path = path.replace('\\', "/");
    match path.split_once('*') {
        Some((before, _)) => normalise(&before[..before.rfind('/').map_or(0, |slash| slash + 1)]),
        None => normalise(&path) + place,
    }
}

/// Resolves `.`, `..` and doubled slashes without looking at the disk.
pub(crate) fn normalise(path: &str) -> String {
    let absolute = path.starts_with('/');
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." if segments.last().is_some_and(|last| *last != "..") => drop(segments.pop()),
            ".." if absolute => {}
            _ => segments.push(segment),
        }
    }
    if segments.is_empty() {
        return ".".to_owned();
    }
    let slash_if = |wanted| if wanted { "/" } else { "" };
    [slash_if(absolute), &segments.join("/"), slash_if(path.ends_with('/'))].concat()
}

fn key_of(shown: &str) -> String {
    let path = split_place(shown).0;
    if path == "." {
        return String::new();
    }
    let mut key = fold(path.trim_end_matches('/'));
    if is_module(path) {
        key = key.replace("::", MODULE_SEPARATOR);
    }
    key.truncate(key.floor_char_boundary(KEY_BYTES));
    key
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn spellings_are_cleaned() {
        for (given, shown, key) in [
            (" ./src//Auth/s.ts ", "src/Auth/s.ts", "src/auth/s.ts"),
            ("src\\db\\..\\auth\\", "src/auth/", "src/auth"),
            ("a.rs:42:7", "a.rs:42:7", "a.rs"),
            ("./a.rs#L4-L9", "a.rs#L4-L9", "a.rs"),
            ("src/a.rs::Parser::parse", "src/a.rs::Parser::parse", "src/a.rs"),
            ("Makefile:3", "Makefile:3", "makefile"),
            ("ticket:42", "ticket:42", "ticket:42"),
            ("crate::a::*", "crate::a", "crate/:a"),
            ("src/au*/x.rs", "src/", "src"),
            ("*.md", ".", ""),
            ("/", ".", ""),
            ("../up", "../up", "../up"),
            ("app/[id]/100%_a b", "app/[id]/100%_a b", "app/[id]/100%_a b"),
            ("E\u{301}/ΟΔΟΣ", "E\u{301}/ΟΔΟΣ", "é/οδοσ"),
            ("https://example.com/a", "https://example.com/a", "https://example.com/a"),
        ] {
            let area = Area::clean(given);
            assert_eq!((area.shown(), area.key()), (shown, key), "{given}");
        }
    }

    #[test]
    fn areas_nest_by_whole_segments() {
        let keys = |text| Area::clean(text).enclosing_keys().map(str::to_owned).collect::<Vec<_>>();
        assert_eq!(keys("a/b/c.rs:3"), ["a/b", "a", ""]);
        assert_eq!(keys("crate::a::b"), ["crate/:a", "crate", ""]);
        assert!(keys(".").is_empty());
        assert!(encloses("src/auth", "src/auth/s.ts") && !encloses("src/auth", "src/authz"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn cleaning_twice_equals_once(text in r"(/|\\|\.|\.\.|:|::|://|\*| |#L|4|a|ab|É|ß|\PC){0,12}") {
            let once = Area::clean(&text);
            prop_assert_eq!(&Area::clean(once.shown()), &once);
            prop_assert!(!once.shown().is_empty());
        }
    }
}
