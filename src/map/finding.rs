//! A finding, as the page lists it.

use serde::Serialize;

use crate::{
    advice::words::report,
    forecast::{Detail, Finding},
    git::{BranchName, RepoPath, stamp},
};

#[derive(Clone, Hash, Serialize)]
pub(super) struct ListedFinding {
    /// It stands for the file and the kind, and not for lines or branches. So a link to a finding keeps working
    /// while a part of it is mended, or when one side lands.
    pub(super) id: String,
    /// For a broken use, the branch that has the use comes first.
    pub(super) between: [BranchName; 2],
    pub(super) path: RepoPath,
    kind: &'static str,
    /// The first line in the first branch's copy, and the function around it.
    line: Option<usize>,
    function: Option<String>,
    text: String,
    is_fault: bool,
    pub(super) is_quiet: bool,
}

impl ListedFinding {
    pub(super) fn of(finding: &Finding) -> Self {
        let name = match &finding.detail {
            Detail::Use(broken) => Some(&broken.name),
            Detail::Duplicate(twins) | Detail::Copy(twins) => twins.names.iter().min(),
            _ => None,
        };
        let path = finding.file().map_or(&finding.path, |file| &file.base.path);
        Self {
            id: format!("{:08x}", stamp::digest(&(finding.kind_name(), path, name)) as u32),
            between: [finding.ours.name.clone(), finding.theirs.name.clone()],
            path: finding.path.clone(),
            kind: finding.kind_name(),
            line: finding.line(),
            function: finding.conflict().and_then(|conflict| conflict.regions.first()?.function.clone()),
            text: report::describe(finding),
            is_fault: finding.is_fault(),
            is_quiet: finding.is_quiet,
        }
    }

    /// The side that is not this branch.
    pub(super) fn partner_of(&self, name: &str) -> &BranchName {
        &self.between[usize::from(*self.between[0] == *name)]
    }
}
