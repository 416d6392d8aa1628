//! How large each input, and each answer, may be.

use super::error::{Error, Result};

pub(crate) const AREA_BYTES: usize = 1024;
pub(crate) const ACTION_BYTES: usize = 16 * 1024;
pub(crate) const AGENT_ID_BYTES: usize = 256;
pub(crate) const ID_BYTES: usize = 256;
pub(crate) const TAGS: usize = 64;
pub(crate) const TAG_BYTES: usize = 128;
pub(crate) const AREAS_PER_CALL: usize = 256;
pub(crate) const METADATA_BYTES: usize = 64 * 1024;
pub(crate) const METADATA_LEVELS: usize = 32;
pub(crate) const MESSAGE_BYTES: usize = 4 * 1024 * 1024;
pub(crate) const MESSAGES_IN_A_BATCH: usize = 100;
pub(crate) const RESULTS: usize = 10_000;
pub(crate) const CLAIM_MINUTES: f64 = 7.0 * 24.0 * 60.0;
pub(crate) const FEWEST_TOKENS: usize = 10;
pub(crate) const BRIEFING_TOKENS: usize = 600;
pub(crate) const OPENING_TOKENS: usize = 300;
pub(crate) const CONFLICT_TOKENS: usize = 450;
pub(crate) const FAILURE_TOKENS: usize = 150;
pub(crate) const NEWS_TOKENS: usize = 300;

pub(crate) fn check_text(field: &str, text: &str, most_bytes: usize) -> Result<()> {
    if text.len() > most_bytes {
        let size = text.len();
        return Err(Error::invalid(format!("{field} is {size} bytes and the limit is {most_bytes}"))
            .with_hint("shorten it"));
    }
    if text.contains('\0') {
        return Err(Error::invalid(format!("{field} contains a NUL character")).with_hint("remove it"));
    }
    Ok(())
}

pub(crate) fn check_required_text(field: &str, text: &str, most_bytes: usize) -> Result<()> {
    if text.is_empty() {
        return Err(Error::invalid(format!("{field} is empty")).with_hint("give it some text"));
    }
    check_text(field, text, most_bytes)
}

pub(crate) fn check_count(field: &str, count: usize, most: usize) -> Result<()> {
    if count > most {
        return Err(Error::invalid(format!("{field}: {count} were given and the limit is {most}"))
            .with_hint("send fewer"));
    }
    Ok(())
}

pub(crate) fn check_tags(tags: &[String]) -> Result<()> {
    check_count("tags", tags.len(), TAGS)?;
    tags.iter().try_for_each(|tag| check_text("an entry of tags", tag, TAG_BYTES))
}

pub(crate) fn check_range(field: &str, value: f64, low: f64, high: f64) -> Result<()> {
    if !(low..=high).contains(&value) {
        return Err(Error::invalid(format!("{field} must be a number from {low} to {high}, not {value:?}")));
    }
    Ok(())
}

pub(crate) fn check_positive(field: &str, value: f64) -> Result<()> {
    if !(value.is_finite() && value > 0.0) {
        return Err(Error::invalid(format!("{field} must be a number above 0, not {value:?}")));
    }
    Ok(())
}
