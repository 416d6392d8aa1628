//! `.stigmergy.toml`, for `init` and `doctor`.

use std::rc::Rc;

use toml_edit::Document;

use super::{Project, SetupFinding, document::line_end};
use crate::{
    advice::words,
    base::{budget::Deadline, text::excerpt, time},
    forecast::Forecast,
    git::Repository,
    project::config::{Config, FILE_NAME},
};

/// The file's text with `suggest_merge` set, and all else as it was.
pub(super) fn with_suggest_merge(text: &str, is_on: bool) -> String {
    let value = Document::parse(text).ok().and_then(|document| document.get("suggest_merge")?.span());
    let newline = line_end(text);
    match value {
        Some(span) => format!("{}{is_on}{}", &text[..span.start], &text[span.end..]),
        None if !is_on => text.to_owned(),
        None if text.is_empty() || text.ends_with('\n') => format!("{text}suggest_merge = true{newline}"),
        None => format!("{text}{newline}suggest_merge = true{newline}"),
    }
}

/// What is wrong with the file, which hooks pass over in silence.
pub(super) fn fault(project: &Project) -> Option<SetupFinding> {
    let error = Config::of(project.git()?).fault?;
    let message = format!(
        "{}, so hooks use what can be read of it and share nothing with other machines",
        error.message()
    );
    Some(SetupFinding::fault("config", message, error.hint().unwrap_or("mend it")))
}

/// Whether git answers what a forecast asks of it.
pub(super) fn check_forecast(project: &Project) -> Option<SetupFinding> {
    let git = project.git()?;
    match Forecast::open(Rc::new(Repository::new(git, Deadline::Never)), Config::of(git), time::now()) {
        Err(reason) => Some(SetupFinding::warning(
            "git",
            words::branches::incomplete(&reason),
            "install git 2.36 or later",
        )),
        Ok(forecast) => forecast.missing_default().map(|name| {
            let message = format!("default_branch is {}, which does not exist", excerpt(name, 100));
            SetupFinding::warning("config", message, format!("correct it in {FILE_NAME}"))
        }),
    }
}
