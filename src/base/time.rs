//! Instants, as milliseconds since 1970, and their spellings.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::{Timestamp, civil::DateTime, fmt::rfc2822, tz::TimeZone};

pub(crate) type Millis = i64;

pub(crate) const MINUTE: Millis = 60_000;
pub(crate) const HOUR: Millis = 60 * MINUTE;
pub(crate) const DAY: Millis = 24 * HOUR;

/// Late in the year 9999, so that every instant has a four-digit year.
pub(crate) const LATEST: Millis = 253_400_000_000_000;

/// The time by the system's clock.
pub(crate) fn now() -> Millis {
    from_system(SystemTime::now())
}

pub(crate) fn from_system(time: SystemTime) -> Millis {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis().min(LATEST as u128) as Millis)
}

pub(crate) fn to_system(time: Millis) -> SystemTime {
    UNIX_EPOCH + Duration::from_millis(time.clamp(0, LATEST) as u64)
}

/// `2027-01-15T08:00:00.000Z`
pub(crate) fn format(time: Millis) -> String {
    format!("{:.3}", Timestamp::from_millisecond(time.clamp(0, LATEST)).unwrap_or_default())
}

/// Reads the spellings that cannot be misread. A time without a zone is UTC, as in SQLite.
pub(crate) fn parse(text: &str) -> Option<Millis> {
    let text = text.trim();
    let time = match text.parse::<Timestamp>() {
        Ok(exact) => exact.as_millisecond(),
        Err(_) => parse_epoch(text).or_else(|| Some(parse_spelled(text)?.as_millisecond()))?,
    };
    (0..=LATEST).contains(&time).then_some(time)
}

/// Seconds and milliseconds are told apart by size: both ranges run from 1973 to 5138.
fn parse_epoch(text: &str) -> Option<Millis> {
    match text.parse::<f64>().ok()? {
        seconds @ 1e8..1e11 => Some((seconds * 1000.0).round() as Millis),
        millis @ 1e11..1e14 => Some(millis as Millis),
        _ => None,
    }
}

fn parse_spelled(text: &str) -> Option<Timestamp> {
    if let Ok(mail_style) = rfc2822::parse(text) {
        return Some(mail_style.timestamp());
    }
    let text = text.strip_suffix("UTC").or_else(|| text.strip_suffix("GMT")).unwrap_or(text).trim_end();
    let iso = text.replacen('/', "-", 2).replace(" +", "+").replace(" -", "-");
    if let Ok(exact) = iso.parse() {
        return Some(exact);
    }
    let named_month = || {
        let dates = ["%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%d-%b-%Y"];
        let times = ["", " %H:%M:%S%.f", " %H:%M"];
        let mut formats = dates.iter().flat_map(|date| times.map(|time| format!("{date}{time}")));
        formats.find_map(|format| DateTime::strptime(format, text).ok())
    };
    TimeZone::UTC.to_timestamp(iso.parse().ok().or_else(named_month)?).ok()
}

/// A length of time in its largest unit: `now`, `5m`, `3h`, `12d`.
pub(crate) fn age(span: Millis) -> String {
    match span {
        ..MINUTE => "now".to_owned(),
        MINUTE..HOUR => format!("{}m", span / MINUTE),
        _ if span < 2 * DAY => format!("{}h", span / HOUR),
        _ => format!("{}d", span / DAY),
    }
}

/// `just now`, `5m ago`
pub(crate) fn ago(span: Millis) -> String {
    if span < MINUTE { "just now".to_owned() } else { format!("{} ago", age(span)) }
}

/// `30m left`, rounded up so that a live claim never shows nothing left.
pub(crate) fn left(span: Millis) -> String {
    format!("{} left", age(span.max(1) + MINUTE - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_spellings_are_one_instant() {
        for text in [
            "2027-01-15T08:00:00.000Z",
            "2027-01-15T09:00:00+01:00",
            "2027-01-15 08:00:00",
            "2027-01-15 03:00:00 -0500",
            "2027/01/15 08:00",
            "2027-01-15 08:00:00 UTC",
            "Fri, 15 Jan 2027 08:00:00 GMT",
            "January 15, 2027 08:00",
            "1800000000",
            "1800000000000",
        ] {
            assert_eq!(parse(text).map(format).as_deref(), Some("2027-01-15T08:00:00.000Z"), "{text}");
        }
    }

    #[test]
    fn ambiguous_dates_are_not_guessed() {
        for text in ["01/02/2027", "1.2.27", "46402", "yesterday", "", "NaN"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
