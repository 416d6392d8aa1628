//! The names by which git knows commits, versions of files and branches.

use std::{borrow::Borrow, fmt, ops::Deref};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectId(pub(super) gix_hash::ObjectId);

impl ObjectId {
    /// Only a whole id is accepted, so the result is safe to hand to git whoever wrote the text.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        gix_hash::ObjectId::from_hex(text.as_bytes()).ok().filter(|id| !id.is_null()).map(Self)
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for ObjectId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_bytes(self.0.as_slice())
        }
    }
}

impl<'de> Deserialize<'de> for ObjectId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = if deserializer.is_human_readable() {
            Self::parse(&String::deserialize(deserializer)?)
        } else {
            let bytes = <&[u8]>::deserialize(deserializer)?;
            gix_hash::oid::try_from_bytes(bytes).ok().map(|id| Self(id.to_owned()))
        };
        id.ok_or_else(|| D::Error::custom("this is no id of git's"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct CommitId(pub(super) ObjectId);

impl CommitId {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        ObjectId::parse(text).map(Self)
    }

    /// Twelve digits are enough for a command that a person or an agent will run.
    pub(crate) fn short(self) -> String {
        self.0.0.to_hex_with_len(12).to_string()
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What a tree holds under a name: one version of a file, a link, a submodule or a folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) mode: u16,
    pub(crate) id: ObjectId,
}

impl Entry {
    pub(crate) const PLAIN_FILE: u16 = 0o100644;
    pub(super) const EXECUTABLE: u16 = 0o100755;
    pub(super) const LINK: u16 = 0o120000;
    pub(super) const SUBMODULE: u16 = 0o160000;
    pub(super) const FOLDER: u16 = 0o040000;

    pub(crate) fn is_folder(&self) -> bool {
        self.mode == Self::FOLDER
    }

    /// Whether it is an ordinary file, executable or not.
    pub(crate) fn is_regular(&self) -> bool {
        matches!(self.mode, Self::PLAIN_FILE | Self::EXECUTABLE)
    }
}

/// A branch as people write it, such as `fix-login` or `origin/main`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct BranchName(String);

impl BranchName {
    pub(crate) fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    /// `fix` for the remote branch `origin/fix`.
    pub(crate) fn without_remote(&self) -> &str {
        self.0.split_once('/').map_or(self, |(_, name)| name)
    }
}

impl Deref for BranchName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for BranchName {
    fn borrow(&self) -> &str {
        self
    }
}

impl fmt::Display for BranchName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
