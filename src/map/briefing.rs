//! What an agent would be told at an area. That asks git about every branch, which can take seconds,
//! so it is no part of a view.

use serde::{Deserialize, Serialize};

use super::Map;
use crate::{
    advice::words::tokens,
    base::{error::Result, limits::BRIEFING_TOKENS},
    notes::query::Sense,
};

#[derive(Deserialize)]
pub(super) struct BriefingQuery {
    at: String,
    is_file: bool,
}

#[derive(Serialize)]
pub(super) struct Briefing {
    text: String,
    tokens: usize,
}

/// For a file it is what a hook gives on a read, and for any other area what `sense_environment` gives.
pub(super) fn of(map: &Map, asked: &BriefingQuery) -> Result<Briefing> {
    let area = map.area(&asked.at)?;
    let text = if asked.is_file {
        map.store.brief_on_read(area)?.text
    } else {
        map.store.brief_near(&Sense::new(area.shown()), BRIEFING_TOKENS)?.text
    };
    Ok(Briefing { tokens: tokens::cost(&text).div_ceil(tokens::TOKEN), text })
}
