//! What git's attributes and settings say about a file: its line ends, its filter and its merge.

use std::{
    collections::HashMap,
    hash::Hash,
    path::{Path, PathBuf},
    rc::Rc,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Lines, process::Found, stamp};
use crate::{
    base::time::{MINUTE, Millis},
    code::content::Content,
    forecast::merge::Driver,
};

/// Settings outside the repository are not watched, so what depends on them is kept only this long.
const KEPT_FOR: Millis = 10 * MINUTE;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Rules {
    line_ends: LineEnds,
    pub(super) driver: Driver,
    /// What git stores is not what is on the disk, and only a program that is not run here could tell.
    pub(super) is_filtered: bool,
    /// Such a program also decides the merge, so a conflict is only likely.
    pub(super) is_uncertain: bool,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
enum LineEnds {
    #[default]
    Kept,
    Converted,
    /// Converted, unless the file was committed with CRLF.
    Detected,
}

impl Rules {
    /// A file from the disk as git would store it.
    pub(super) fn stored(self, content: Content, committed: &Content) -> Content {
        match self.line_ends {
            _ if self.is_filtered && content.exists() => Content::Opaque(content.digest()),
            LineEnds::Converted if content.has_crlf() => content.with_lf(),
            LineEnds::Detected if content.has_crlf() && !committed.has_crlf() => content.with_lf(),
            _ => content,
        }
    }
}

impl Lines {
    /// The reader's attributes stand for every line's.
    pub(super) fn rules(&self, path: &str) -> Found<Rules> {
        self.rules.remember(path.to_owned(), || {
            let git = &self.source.git;
            let mut files = files_above(&git.root, path, ".gitattributes");
            files.extend(["info/attributes", "config"].map(|name| git.common_dir.join(name)));
            self.while_unchanged(&("rules", path), files, || self.read_rules(path))
        })
    }

    fn read_rules(&self, path: &str) -> Found<Rules> {
        let listed = self.source.ask(&["check-attr", "-z", "--all", "--stdin"], &format!("{path}\0"))?;
        let fields: Vec<&str> = listed.split('\0').collect();
        let attribute = |name: &str| fields.chunks_exact(3).find(|it| it[1] == name).map(|it| it[2]);
        let settings = self.settings()?;
        let setting = |name: &str| settings.get(name).map(String::as_str);

        let is_off =
            |value: &str| ["false", "no", "off", "0"].iter().any(|it| value.eq_ignore_ascii_case(it));
        let line_ends = match attribute("text").or_else(|| attribute("crlf")) {
            Some("unset") => LineEnds::Kept,
            Some("auto") => LineEnds::Detected,
            Some(_) => LineEnds::Converted,
            None if matches!(attribute("eol"), Some("lf" | "crlf")) => LineEnds::Converted,
            None if setting("core.autocrlf").is_some_and(|value| !is_off(value)) => LineEnds::Detected,
            None => LineEnds::Kept,
        };
        let merge = attribute("merge").or_else(|| setting("merge.default")).unwrap_or("text");
        let driver = match merge {
            "union" => Driver::Union,
            "binary" | "unset" => Driver::Binary,
            _ => Driver::Text,
        };
        let cleans = |name: &str| {
            ["clean", "process"].iter().any(|it| setting(&format!("filter.{name}.{it}")).is_some())
        };
        let recodes =
            |name: &str| !["set", "unset", "", "utf-8", "utf8"].contains(&&*name.to_ascii_lowercase());
        let is_filtered = attribute("filter").is_some_and(cleans)
            || attribute("working-tree-encoding").is_some_and(recodes);
        let is_uncertain = is_filtered || setting(&format!("merge.{merge}.driver")).is_some();
        Ok(Rules { line_ends, driver, is_filtered, is_uncertain })
    }

    /// The settings that bear on storing and merging. A command is kept only as being set.
    pub(super) fn settings(&self) -> Found<Rc<HashMap<String, String>>> {
        let read = || {
            let wanted = r"^(core\.autocrlf|merge\.default|merge\..*\.driver|filter\..*\.(clean|process))$";
            let listed = self.source.ask(&["config", "-z", "--get-regexp", wanted], "")?;
            let pairs = listed.split_terminator('\0').map(|it| it.split_once('\n').unwrap_or((it, "true")));
            let is_command = |name: &str| name.matches('.').count() > 1;
            Ok(pairs
                .map(|(name, value)| (name.into(), if is_command(name) { "" } else { value }.into()))
                .collect())
        };
        let files = vec![self.source.git.common_dir.join("config")];
        self.settings.remember((), || self.while_unchanged(&"settings", files, read).map(Rc::new))
    }

    /// Keeps an answer for a while, and only as long as the files that it depends on stay as they are.
    pub(super) fn while_unchanged<T: Serialize + DeserializeOwned>(
        &self,
        question: &impl Hash,
        files: Vec<PathBuf>,
        find: impl FnOnce() -> Found<T>,
    ) -> Found<T> {
        let Some(stamp) = stamp::digest(files) else { return find() };
        let key = (question, stamp);
        match self.source.cache.get::<(Millis, T)>(&key) {
            Some((found_at, answer)) if (0..KEPT_FOR).contains(&(self.now - found_at)) => Ok(answer),
            _ => find().inspect(|answer| self.source.cache.put(&key, &(self.now, answer))),
        }
    }
}

/// A file of that name in each folder from the root down to a path.
pub(super) fn files_above(root: &Path, path: &str, name: &str) -> Vec<PathBuf> {
    Path::new(path).ancestors().skip(1).map(|folder| root.join(folder).join(name)).collect()
}
