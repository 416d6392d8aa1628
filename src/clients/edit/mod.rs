//! An edit that a client is about to make, and the bytes that it would leave.

mod notebook;
mod patch;
mod replace;

pub(crate) use notebook::{CellAction, CellEdit};
pub(crate) use patch::{Chunk, PatchLine, PatchStyle};
pub(crate) use replace::{CrlfRule, ReplaceStyle, Replacement};

const BOM: &str = "\u{feff}";

/// Paths are as the client gave them. A shell's `rm -r` or `mv` may name a folder.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Edit {
    pub(crate) path: String,
    /// Where the result goes instead. `path` is then deleted.
    pub(crate) moved_to: Option<String>,
    pub(crate) change: Change,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Change {
    /// Each replacement works on the result of the one before.
    Replace {
        replacements: Vec<Replacement>,
        style: ReplaceStyle,
    },
    /// The flags say what the client carries over from the file that was there.
    Write {
        content: String,
        keeps_bom: bool,
        keeps_crlf: bool,
    },
    Patch {
        chunks: Vec<Chunk>,
        style: PatchStyle,
    },
    Cell(CellEdit),
    Delete,
    /// The content stays, as in a plain move.
    Keep,
    /// The result is known only afterwards, as with `sed -i`.
    Unknown,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Applied {
    Written(Vec<u8>),
    Deleted,
    /// The client would reject the edit or guess at it, or only running it would tell.
    CannotTell,
}

impl Edit {
    /// `before` is the content of `path`, or `None` where there is no file.
    pub(crate) fn apply(&self, before: Option<&[u8]>) -> Applied {
        let text = || str::from_utf8(before?).ok();
        let after = match &self.change {
            Change::Delete if before.is_some() => return Applied::Deleted,
            Change::Delete | Change::Unknown => None,
            Change::Keep => before.map(<[u8]>::to_vec),
            Change::Write { content, keeps_bom, keeps_crlf } => {
                Some(written(content, before.unwrap_or_default(), *keeps_bom, *keeps_crlf).into_bytes())
            }
            Change::Replace { replacements, style } => {
                replace::apply(replacements, *style, before).map(String::into_bytes)
            }
            Change::Patch { chunks, style } => {
                text().and_then(|text| patch::apply(chunks, *style, text)).map(String::into_bytes)
            }
            Change::Cell(edit) => text().and_then(|text| edit.apply(text)).map(String::into_bytes),
        };
        after.map_or(Applied::CannotTell, Applied::Written)
    }
}

fn written(content: &str, before: &[u8], keeps_bom: bool, keeps_crlf: bool) -> String {
    let adds_bom = keeps_bom && before.starts_with(BOM.as_bytes()) && !content.starts_with(BOM);
    let content = [if adds_bom { BOM } else { "" }, content].concat();
    if keeps_crlf && memchr::memmem::find(before, b"\r\n").is_some() { with_crlf(&content) } else { content }
}

fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

fn with_crlf(text: &str) -> String {
    with_lf(text).replace('\n', "\r\n")
}

fn is_mostly_crlf(text: &str) -> bool {
    text.matches("\r\n").count() * 2 > text.matches('\n').count()
}

/// The byte order mark, or nothing, and the rest.
fn split_bom(text: &str) -> (&str, &str) {
    text.split_at(if text.starts_with(BOM) { BOM.len() } else { 0 })
}
