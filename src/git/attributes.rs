//! What git's attributes say about a file: its line ends, its filter and its merge.

use std::{
    env, fs,
    path::{Path, PathBuf},
    rc::Rc,
};

use gix_attributes::{
    Search, StateRef,
    search::{MetadataCollection, Outcome},
};
use gix_glob::pattern::Case;
use serde::{Deserialize, Serialize};

use super::{GitResult, Memo, RepoPath, Repository, folders_above};
use crate::code::content::Content;

const FILE_NAME: &str = ".gitattributes";

/// The rules that apply in each folder.
pub(super) type AttributeFiles = Memo<String, Rc<(Search, MetadataCollection)>>;

/// How git merges a file's content.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum MergeDriver {
    Text,
    Union,
    Binary,
    /// A program of the user's, which is not run here. It may resolve what a merge of the text cannot.
    Custom,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Attributes {
    line_ends: LineEnds,
    pub(crate) driver: MergeDriver,
    /// What git stores is not what is on the disk, and only a program that is not run here could tell.
    pub(crate) is_filtered: bool,
}

#[derive(Debug, Clone, Copy)]
enum LineEnds {
    Kept,
    Converted,
    /// They are converted unless the file was committed with CRLF.
    Detected,
}

impl Attributes {
    /// A text from the disk as git would store it.
    pub(super) fn stored(self, content: Content, committed: &Content) -> Content {
        match self.line_ends {
            LineEnds::Converted => content.with_lf(),
            LineEnds::Detected if !committed.has_crlf() => content.with_lf(),
            _ => content,
        }
    }
}

impl Repository {
    /// The attributes of the worktree that the look is from stand for those of every branch.
    pub(crate) fn attributes(&self, path: &RepoPath) -> GitResult<Attributes> {
        let (rules, settings) = (self.rules_for(path)?, self.settings()?);
        let mut outcome = Outcome::default();
        outcome.initialize(&rules.1);
        rules.0.pattern_matching_relative_path((**path).into(), Case::Sensitive, Some(false), &mut outcome);
        let attribute = |name: &str| {
            let found = outcome.iter().find(|it| it.assignment.name.as_str() == name)?;
            match found.assignment.state {
                StateRef::Set => Some("set".to_owned()),
                StateRef::Unset => Some("unset".to_owned()),
                StateRef::Value(value) => Some(value.as_bstr().to_string()),
                StateRef::Unspecified => None,
            }
        };

        let converts_by_default =
            settings.get("core.autocrlf").is_some() && settings.is_on("core.autocrlf") != Some(false);
        let line_ends = match attribute("text").or_else(|| attribute("crlf")).as_deref() {
            Some("unset") => LineEnds::Kept,
            Some("auto") => LineEnds::Detected,
            Some(_) => LineEnds::Converted,
            None if matches!(attribute("eol").as_deref(), Some("lf" | "crlf")) => LineEnds::Converted,
            None if converts_by_default => LineEnds::Detected,
            None => LineEnds::Kept,
        };
        let driver = match attribute("merge").as_deref().or_else(|| settings.get("merge.default")) {
            Some(name) if settings.get(&format!("merge.{name}.driver")).is_some() => MergeDriver::Custom,
            Some("union") => MergeDriver::Union,
            Some("binary" | "unset") => MergeDriver::Binary,
            _ => MergeDriver::Text,
        };
        let recodes =
            |name: String| !["set", "unset", "", "utf-8", "utf8"].contains(&&*name.to_ascii_lowercase());
        let is_filtered = attribute("filter").is_some_and(|name| settings.filters().any(|it| it == name))
            || attribute("working-tree-encoding").is_some_and(recodes);
        Ok(Attributes { line_ends, driver, is_filtered })
    }

    /// The files on which the attributes that were asked for so far depend, whether or not they exist.
    pub(crate) fn attribute_files_read(&self) -> Vec<PathBuf> {
        let folders = self.attribute_files.keys();
        let in_folders =
            folders.iter().flat_map(|folder| Path::new(folder).ancestors()).map(|it| it.join(FILE_NAME));
        let others =
            [Some(self.git.common_dir.join("info/attributes")), self.users_attribute_file().ok().flatten()];
        in_folders.map(|file| self.git.root.join(file)).chain(others.into_iter().flatten()).collect()
    }

    /// Later files win: the user's own, those from the root down to the path's folder, and `info/attributes`.
    fn rules_for(&self, path: &RepoPath) -> GitResult<Rc<(Search, MetadataCollection)>> {
        self.attribute_files.remember(path.folder().to_owned(), || {
            let (mut names, users) = (MetadataCollection::default(), self.users_attribute_file()?);
            let mut search = Search::new_globals(users, &mut Vec::new(), &mut names).unwrap_or_default();
            let root = &self.git.root;
            for folder in [""].into_iter().chain(folders_above(path)) {
                let file = RepoPath::inside(folder, FILE_NAME);
                let rules = self.attribute_file(&file)?;
                let _ = search.add_patterns_buffer(
                    &rules,
                    root.join(file),
                    Some(root),
                    &mut names,
                    folder.is_empty(),
                );
            }
            let last = self.git.common_dir.join("info/attributes");
            let _ = search.add_patterns_buffer(
                &fs::read(&last).unwrap_or_default(),
                last,
                None,
                &mut names,
                true,
            );
            Ok(Rc::new((search, names)))
        })
    }

    /// A bare repository has only the files of its `HEAD`.
    fn attribute_file(&self, path: &RepoPath) -> GitResult<Vec<u8>> {
        if self.git.has_worktree() {
            let file = Some(self.git.root.join(path))
                .filter(|it| it.symlink_metadata().is_ok_and(|it| it.is_file()));
            return Ok(file.and_then(|file| fs::read(file).ok()).unwrap_or_default());
        }
        let entry = self.git.head_commit().map(|head| self.file(head, path)).transpose()?.flatten();
        Ok(self.content(entry)?.text().unwrap_or_default().to_vec())
    }

    fn users_attribute_file(&self) -> GitResult<Option<PathBuf>> {
        let in_home = |path: &str| Some(env::home_dir()?.join(path));
        Ok(match (self.settings()?.get("core.attributesfile"), env::var_os("XDG_CONFIG_HOME")) {
            (Some(path), _) => path.strip_prefix("~/").map_or(Some(self.git.root.join(path)), in_home),
            (None, Some(folder)) => Some(PathBuf::from(folder).join("git/attributes")),
            (None, None) => in_home(".config/git/attributes"),
        })
    }
}
