//! Commits and files, read from git's object store in this process.

use std::{
    cell::{Cell, OnceCell},
    io::{self, Read},
    rc::Rc,
};

use gix_object::{CommitRef, Find, FindHeader, Kind};

use super::{CommitId, Entry, GitFailure, GitResult, Memo, ObjectId, Repository, trees::Tree};
use crate::{
    base::{text::shorten, time::Millis},
    code::content::{Content, LARGEST_TEXT},
};

/// The versions of one file are mostly deltas of each other, so keeping their bases spares most inflating.
const DELTA_BASE_BYTES: usize = 96 << 20;
/// The contents that have been read are dropped when they come to this size.
const MOST_CONTENT_BYTES: usize = 256 << 20;
const LONGEST_SUBJECT: usize = 200;

#[derive(Default)]
pub(super) struct Objects {
    database: OnceCell<Option<gix_odb::Handle>>,
    hash_kind: OnceCell<gix_hash::Kind>,
    commits: Memo<CommitId, Rc<Commit>>,
    pub(super) trees: Memo<ObjectId, Rc<Tree>>,
    contents: Memo<ObjectId, Content>,
    content_bytes: Cell<usize>,
    sizes: Memo<ObjectId, u64>,
    /// These versions are in no commit, so they could not be read again.
    unsaved: Memo<ObjectId, Content>,
}

#[derive(Debug)]
pub(crate) struct Commit {
    pub(super) tree: ObjectId,
    pub(crate) parents: Vec<CommitId>,
    pub(crate) committed_at: Millis,
    /// A rebase or a pick keeps this time, so it tells what the author could have known.
    pub(crate) authored_at: Millis,
    pub(crate) author_email: String,
    pub(crate) committer_email: String,
    pub(crate) message: String,
}

impl Commit {
    pub(crate) fn subject(&self) -> String {
        shorten(self.message.trim_start().lines().next().unwrap_or_default(), LONGEST_SUBJECT)
    }

    pub(crate) fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }
}

impl Repository {
    pub(crate) fn commit(&self, id: CommitId) -> GitResult<Rc<Commit>> {
        self.objects.commits.remember(id, || {
            let bytes = self.object(id.0, Kind::Commit)?;
            let commit =
                CommitRef::from_bytes(&bytes, id.0.0.kind()).map_err(|_| GitFailure::MissingObject)?;
            let [(author_email, authored_at), (committer_email, committed_at)] =
                [commit.author(), commit.committer()].map(|person| {
                    person
                        .map(|it| (it.email.to_string(), it.seconds().saturating_mul(1000)))
                        .unwrap_or_default()
                });
            let is_cut_off = self.shallow_commits().contains(&id);
            Ok(Rc::new(Commit {
                tree: ObjectId(commit.tree()),
                parents: commit.parents().filter(|_| !is_cut_off).map(|it| CommitId(ObjectId(it))).collect(),
                committed_at,
                authored_at,
                author_email,
                committer_email,
                message: commit.message.to_string(),
            }))
        })
    }

    /// Whether this clone has a commit that someone else has named.
    pub(crate) fn has_commit(&self, id: CommitId) -> GitResult<bool> {
        unless_missing(self.commit(id)).map(|commit| commit.is_some())
    }

    /// The content of a version. There is none of a folder.
    pub(crate) fn content(&self, entry: Option<Entry>) -> GitResult<Content> {
        match entry {
            None | Some(Entry { mode: Entry::FOLDER, .. }) => Ok(Content::Absent),
            Some(entry) if entry.is_regular() => self.blob(entry.id),
            Some(Entry { id, .. }) => Ok(known_by_id(id)),
        }
    }

    /// The same, or nothing where a partial clone has not fetched it.
    pub(crate) fn content_if_fetched(&self, entry: Option<Entry>) -> GitResult<Option<Content>> {
        unless_missing(self.content(entry))
    }

    /// A file's exact bytes. There are none of a link or a submodule, or where a partial clone has not fetched it.
    pub(crate) fn bytes(&self, entry: Entry) -> GitResult<Option<Vec<u8>>> {
        if entry.is_regular() { unless_missing(self.object(entry.id, Kind::Blob)) } else { Ok(None) }
    }

    /// Gives a text that is in no commit the id that git would give it, so that it can stand as a version.
    pub(crate) fn keep(&self, bytes: &[u8]) -> GitResult<ObjectId> {
        let id = self.hash(bytes, bytes.len() as u64).map_err(|_| GitFailure::MissingObject)?;
        let content = if bytes.len() > LARGEST_TEXT { known_by_id(id) } else { Content::of(bytes) };
        self.objects.unsaved.put(id, content);
        Ok(id)
    }

    /// The same for content that no file has, such as what is known of a change on another machine.
    pub(crate) fn keep_content(&self, content: Content) -> GitResult<ObjectId> {
        let id = self.keep(content.text().unwrap_or(&content.digest().to_le_bytes()))?;
        self.objects.unsaved.put(id, content);
        Ok(id)
    }

    /// The same for a huge file, which passes through the hasher and is never held whole.
    pub(super) fn keep_huge(&self, file: impl Read, size: u64) -> io::Result<ObjectId> {
        self.hash(file, size).inspect(|id| self.objects.unsaved.put(*id, known_by_id(*id)))
    }

    pub(super) fn size(&self, id: ObjectId) -> GitResult<u64> {
        if let Some(content) = self.objects.unsaved.get(&id) {
            return Ok(content.text().map_or(u64::MAX, |text| text.len() as u64));
        }
        self.objects.sizes.remember(id, || {
            let header = self.database(id)?.try_header(&id.0).ok().flatten();
            header.map(|header| header.size).ok_or(GitFailure::MissingObject)
        })
    }

    pub(super) fn object(&self, id: ObjectId, kind: Kind) -> GitResult<Vec<u8>> {
        self.check_time()?;
        let mut bytes = Vec::new();
        let found = self.database(id)?.try_find(&id.0, &mut bytes).ok().flatten();
        let length = found.filter(|found| found.kind == kind).ok_or(GitFailure::MissingObject)?.data.len();
        bytes.truncate(length);
        Ok(bytes)
    }

    fn blob(&self, id: ObjectId) -> GitResult<Content> {
        let Objects { unsaved, contents, content_bytes, .. } = &self.objects;
        if let Some(content) = unsaved.get(&id) {
            return Ok(content);
        }
        contents.remember(id, || {
            if self.size(id)? > LARGEST_TEXT as u64 {
                return Ok(known_by_id(id));
            }
            let bytes = self.object(id, Kind::Blob)?;
            if content_bytes.replace(content_bytes.get() + bytes.len()) > MOST_CONTENT_BYTES {
                contents.clear();
                content_bytes.set(0);
            }
            Ok(Content::of(&bytes))
        })
    }

    fn hash(&self, content: impl Read, size: u64) -> io::Result<ObjectId> {
        let mut hasher = gix_hash::io::Write::new(io::sink(), self.hash_kind());
        hasher.hash.update(&gix_object::encode::loose_header(Kind::Blob, size));
        io::copy(&mut content.take(size), &mut hasher)?;
        hasher.hash.try_finalize().map(ObjectId).map_err(io::Error::other)
    }

    fn hash_kind(&self) -> gix_hash::Kind {
        *self.objects.hash_kind.get_or_init(|| self.git.hash_kind())
    }

    fn database(&self, wanted: ObjectId) -> GitResult<&gix_odb::Handle> {
        let open = || {
            let database = gix_odb::at(self.git.common_dir.join("objects"), self.hash_kind()).ok()?;
            Some(database.with_pack_cache(|| {
                Box::new(gix_pack::cache::lru::MemoryCappedHashmap::new(DELTA_BASE_BYTES))
            }))
        };
        let database = self.objects.database.get_or_init(open).as_ref();
        // Another machine may name an id of the other length, which no object here can have.
        database.filter(|it| it.store_ref().object_hash() == wanted.0.kind()).ok_or(GitFailure::MissingObject)
    }
}

/// A link, a submodule and a huge file are compared as wholes, for which the id is enough.
fn known_by_id(id: ObjectId) -> Content {
    Content::opaque(id.0.as_slice())
}

pub(super) fn unless_missing<T>(answer: GitResult<T>) -> GitResult<Option<T>> {
    match answer {
        Err(GitFailure::MissingObject) => Ok(None),
        answer => answer.map(Some),
    }
}
