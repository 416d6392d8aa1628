//! Picks single fields out of a client's JSON. The rest may be huge, deep or of any type.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use xxhash_rust::xxh3::Xxh3Default;

use crate::base::json::mend_surrogates;

/// A JSON object whose values are still text. Anything else reads as an empty one.
#[derive(Default)]
pub(super) struct Payload<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Payload<'a> {
    pub(super) fn parse(json: &'a str) -> Self {
        Self(serde_json::from_str(json.trim_start_matches('\u{feff}')).unwrap_or_default())
    }

    /// A copy in which the field with the first name of each pair also answers to the second.
    pub(super) fn with_aliases(&self, names: &[(&str, &str)]) -> Self {
        let aliases =
            names.iter().filter_map(|(name, alias)| Some(((*alias).to_owned(), *self.0.get(*name)?)));
        Self(aliases.chain(self.0.clone()).collect())
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| value.get() != "null")
    }

    pub(super) fn object(&self, name: &str) -> Self {
        self.0.get(name).map_or_else(Self::default, |value| Self::parse(value.get()))
    }

    pub(super) fn objects(&self, name: &str) -> Vec<Self> {
        let items =
            self.0.get(name).and_then(|value| serde_json::from_str::<Vec<&RawValue>>(value.get()).ok());
        items.into_iter().flatten().map(|item| Self::parse(item.get())).collect()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// A hash of a label and of the fields, in any order. Those left out do not count in a list of objects either.
    pub(super) fn hash(&self, label: &str, left_out: &[&str]) -> u64 {
        let mut hash = Xxh3Default::new();
        let mut add = |parts: [&str; 2]| {
            for part in parts {
                hash.update(part.as_bytes());
                hash.update(&[0]);
            }
        };
        add([label, ""]);
        for (name, value) in self.fields_but(left_out) {
            let items = if value.starts_with('[') { self.objects(name) } else { Vec::new() };
            if items.is_empty() || items.iter().any(|item| item.0.is_empty()) {
                add([name, value]);
                continue;
            }
            for item in &items {
                add([name, ""]);
                item.fields_but(left_out).for_each(|field| add(field.into()));
            }
        }
        hash.digest()
    }

    fn fields_but(&self, left_out: &[&str]) -> impl Iterator<Item = (&str, &str)> {
        let fields = self.0.iter().map(|(name, value)| (name.as_str(), value.get()));
        fields.filter(|(name, _)| !left_out.contains(name))
    }

    pub(super) fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&mend_surrogates(self.0.get(name)?.get().as_bytes())).ok()
    }

    /// A string that is not empty.
    pub(super) fn text(&self, name: &str) -> Option<String> {
        self.get(name).filter(|text: &String| !text.is_empty())
    }

    /// The start of a string, still escaped, for a look at one that may be huge.
    pub(super) fn raw_text(&self, name: &str) -> &'a str {
        self.0.get(name).and_then(|value| value.get().strip_prefix('"')).unwrap_or_default()
    }
}
