//! Which keys a question is about.

use super::area::Area;

/// Sorts after any character that a key can hold, by bytes.
const LAST_CHARACTER: &str = "\u{10ffff}\u{10ffff}";

/// A set of keys, held as sorted ranges that do not overlap. Each range includes both its ends.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Scope {
    ranges: Vec<(String, String)>,
    /// Keys that count only where the area was written with a trailing slash.
    own_folders: Vec<String>,
}

impl Scope {
    pub(crate) const NOTHING: &Self = &Self::of(Vec::new());

    const fn of(ranges: Vec<(String, String)>) -> Self {
        Self { ranges, own_folders: Vec::new() }
    }

    pub(crate) fn exactly(key: &str) -> Self {
        Self::of(vec![(key.to_owned(), key.to_owned())])
    }

    fn starting_with(prefix: &str) -> Self {
        Self::of(vec![(prefix.to_owned(), format!("{prefix}{LAST_CHARACTER}"))])
    }

    pub(crate) fn everything() -> Self {
        Self::starting_with("")
    }

    /// What lies below an area. For the whole project that is everything.
    pub(crate) fn below(area: &Area) -> Self {
        if area.is_whole_project() {
            Self::everything()
        } else {
            Self::starting_with(&format!("{}/", area.key()))
        }
    }

    /// The areas that start with this one and a slash: `src/` itself does, and `src` does not.
    fn starting_with_folder(area: &Area) -> Self {
        Self { own_folders: vec![area.key().to_owned()], ..Self::below(area) }
    }

    /// Sense's rule: keep the first `max(1, segments - radius)` segments and match what lies below.
    /// From radius 1, that folder itself matches too.
    pub(crate) fn around(area: &Area, radius: usize) -> Self {
        if area.is_whole_project() {
            return Self::below(area);
        }
        if radius == 0 {
            return Self::starting_with_folder(area);
        }
        let segments: Vec<&str> = area.key().split('/').collect();
        let folder = segments[..segments.len().saturating_sub(radius).max(1)].join("/");
        let below = Self::starting_with(&format!("{folder}/"));
        // An absolute path's first segment is empty, and must not be taken for the whole project.
        if folder.is_empty() { below } else { Self::union([below, Self::exactly(&folder)]) }
    }

    /// Gradient's rule: a plain string prefix.
    pub(crate) fn prefixed_by(area: &Area) -> Self {
        if area.shown().ends_with('/') {
            Self::starting_with_folder(area)
        } else {
            Self::starting_with(area.key())
        }
    }

    /// The area, what encloses it and what it encloses.
    pub(crate) fn overlapping(area: &Area) -> Self {
        let around = area.enclosing_keys().chain([area.key()]).map(Self::exactly);
        Self::union(around.chain([Self::below(area)]))
    }

    pub(crate) fn union(scopes: impl IntoIterator<Item = Self>) -> Self {
        let (mut ranges, mut own_folders) = (Vec::new(), Vec::new());
        for scope in scopes {
            ranges.extend(scope.ranges);
            own_folders.extend(scope.own_folders);
        }
        ranges.sort_unstable();
        ranges.dedup_by(|(low, high), (_, kept_high)| {
            let joins = low <= kept_high;
            if joins && high > kept_high {
                std::mem::swap(high, kept_high);
            }
            joins
        });
        Self { ranges, own_folders }
    }

    pub(crate) fn own_folders(&self) -> Self {
        Self::union(self.own_folders.iter().map(|key| Self::exactly(key)))
    }

    pub(crate) fn contains(&self, key: &str) -> bool {
        let after = self.ranges.partition_point(|(low, _)| low.as_str() <= key);
        after > 0 && key <= self.ranges[after - 1].1.as_str()
    }

    pub(crate) fn is_everything(&self) -> bool {
        self.ranges.first().is_some_and(|(low, high)| low.is_empty() && !high.is_empty())
    }

    pub(crate) fn has_top_level_folder(&self) -> bool {
        self.ranges.iter().any(|(low, high)| low != high && !low.trim_end_matches('/').contains('/'))
    }

    pub(crate) fn ranges(&self) -> &[(String, String)] {
        &self.ranges
    }
}
