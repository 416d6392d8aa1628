//! One version of a file.

use std::{collections::HashMap, rc::Rc};

use xxhash_rust::xxh3::xxh3_64;

/// A larger file conflicts as a whole, and is never shown.
pub(crate) const LARGEST_TEXT: usize = 4 << 20;
/// git calls a file binary if it has a NUL this near its start.
const SNIFFED_BYTES: usize = 8000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Content {
    Absent,
    Text(Rc<[u8]>),
    /// A binary or huge file, a link or a submodule, known only by a digest.
    Opaque(u64),
}

impl Content {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        let is_binary = memchr::memchr(0, &bytes[..bytes.len().min(SNIFFED_BYTES)]).is_some();
        if is_binary || bytes.len() > LARGEST_TEXT { Self::opaque(bytes) } else { Self::Text(bytes.into()) }
    }

    pub(crate) fn opaque(bytes: &[u8]) -> Self {
        Self::Opaque(xxh3_64(bytes))
    }

    pub(crate) fn exists(&self) -> bool {
        *self != Self::Absent
    }

    /// What a diff can work on. An absent file has no lines.
    pub(crate) fn text(&self) -> Option<&[u8]> {
        match self {
            Self::Absent => Some(&[]),
            Self::Text(text) => Some(text),
            Self::Opaque(_) => None,
        }
    }

    pub(crate) fn digest(&self) -> u64 {
        match self {
            Self::Absent => 0,
            Self::Text(text) => xxh3_64(text),
            Self::Opaque(digest) => *digest,
        }
    }

    pub(crate) fn has_crlf(&self) -> bool {
        self.text().is_some_and(|text| memchr::memmem::find(text, b"\r\n").is_some())
    }

    /// With the line ends that git stores for a text file.
    pub(crate) fn with_lf(&self) -> Self {
        let Self::Text(text) = self else { return self.clone() };
        let ends_line = |at: usize| text[at] == b'\r' && text.get(at + 1) == Some(&b'\n');
        Self::Text((0..text.len()).filter(|at| !ends_line(*at)).map(|at| text[at]).collect())
    }

    /// The percentage by which git takes this for a renamed `other`, if it does.
    pub(crate) fn rename_score(&self, other: &Self) -> Option<usize> {
        let (Self::Text(one), Self::Text(another)) = (self, other) else {
            return (self.exists() && self == other).then_some(100);
        };
        let larger = one.len().max(another.len());
        if one.len().min(another.len()) * 2 < larger {
            return None;
        }
        let mut unmatched: HashMap<&[u8], usize> = HashMap::new();
        pieces(one).for_each(|piece| *unmatched.entry(piece).or_default() += 1);
        let is_shared = |piece: &&[u8]| {
            unmatched.get_mut(*piece).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
        };
        let shared: usize = pieces(another).filter(is_shared).map(<[u8]>::len).sum();
        (shared * 100).checked_div(larger).filter(|score| *score >= 50)
    }
}

/// Each with its line end, so that a last line without one differs, as it does for git.
pub(crate) fn lines(text: &[u8]) -> Vec<&[u8]> {
    gix_imara_diff::sources::byte_lines(text).collect()
}

/// git measures likeness in lines, cut at 64 bytes.
fn pieces(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    gix_imara_diff::sources::byte_lines(text).flat_map(|line| line.chunks(64))
}
