//! The code that a note is about, where it stands today.

use super::files::Listing;
use crate::{
    advice::files::Files,
    base::credential,
    code::content::Content,
    forecast::Pane,
    git::checkout::canonical,
    notes::{anchor::LineRange, area::Area},
};

/// Only a listed file is shown, and none behind a link, which could lead to an ignored one.
pub(super) fn of(files: &mut Files<'_>, listing: &Listing, area: &Area, lines: &LineRange) -> Option<Pane> {
    let path = files.workspace().root()?.join(area.path());
    if !listing.has(area.path()) || canonical(&path).ok()? != path || credential::is_secret_file(area.path())
    {
        return None;
    }
    let range = (*lines.start() as usize).saturating_sub(1)..*lines.end() as usize;
    Some(Pane::of(&Content::of(files.code(area)?.text()), &range, |line| range.contains(&line), &[]))
}
