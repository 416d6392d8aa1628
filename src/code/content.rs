//! One version of a file.

use std::rc::Rc;

use xxhash_rust::xxh3::xxh3_64;

use crate::base::text::counted;

/// A larger file conflicts as a whole, and is never shown.
pub(crate) const LARGEST_TEXT: usize = 4 << 20;
/// git calls a file binary if it has a NUL this near its start.
const SNIFFED_BYTES: usize = 8000;
const STAND_IN: &str = "\0withheld ";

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
        let Some(text) = self.text().filter(|_| self.has_crlf()) else { return self.clone() };
        let ends_line = |at: usize| text[at] == b'\r' && text.get(at + 1) == Some(&b'\n');
        Self::Text((0..text.len()).filter(|at| !ends_line(*at)).map(|at| text[at]).collect())
    }
}

/// Each with its line end, so that a last line without one differs, as it does for git.
pub(crate) fn lines(text: &[u8]) -> Vec<&[u8]> {
    gix_imara_diff::sources::byte_lines(text).collect()
}

/// Lines of a peer's change that were not shared. A stand-in takes the place of each, which no real line equals.
pub(crate) struct Withheld {
    pub(crate) digest: u64,
    pub(crate) count: u64,
}

impl Withheld {
    pub(crate) fn stand_in(&self) -> Vec<u8> {
        format!("{STAND_IN}{} {}\n", self.digest, self.count).into_bytes()
    }

    /// The lines that were not shared, if this one stands in for some.
    pub(crate) fn behind(line: &[u8]) -> Option<Self> {
        let numbers = std::str::from_utf8(line.strip_prefix(STAND_IN.as_bytes())?).ok()?;
        let (digest, count) = numbers.trim_end().split_once(' ')?;
        Some(Self { digest: digest.parse().ok()?, count: count.parse().ok()? })
    }

    pub(crate) fn label(&self) -> String {
        format!("({}, not shared)", counted(self.count, "line"))
    }
}
