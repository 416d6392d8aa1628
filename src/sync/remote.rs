//! A git remote as the place of one snapshot, reached through the user's own git.
//!
//! Only objects and a ref under `refs/stigmergy/` are written here, and the ref only after a success.

use std::{
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
};

use xxhash_rust::xxh3::xxh3_64;

use super::{format, format::SyncFiles};
use crate::{
    base::{
        error::{Error, Result},
        text::excerpt,
        time::Millis,
    },
    git,
    git::checkout::Git,
};

pub(crate) const REF: &str = "refs/stigmergy/notes";

const NAME: &str = crate::PROGRAM;
const MAIL: &str = "sync@stigmergy.invalid";

pub(crate) struct SyncRemote {
    root: PathBuf,
    /// A remote's name, or a URL that may hold a password.
    target: String,
    /// Our ref for the last commit exchanged with this address. It keeps the next fetch small.
    last_exchanged: String,
}

impl SyncRemote {
    /// By default it is `origin`, or the only remote.
    pub(crate) fn find(git: &Git, given: Option<&str>) -> Result<Self> {
        let mut remote =
            Self { root: git.root.clone(), target: String::new(), last_exchanged: String::new() };
        let listed = remote.text(&["remote"], b"")?;
        let names = Vec::from_iter(listed.lines());
        let could_be_address = |text: &str| text.contains([':', '/', '\\']) || git.root.join(text).exists();
        remote.target = match (given, &names[..]) {
            (Some(given), _)
                if !given.starts_with('-')
                    && !given.is_empty()
                    && (names.contains(&given) || could_be_address(given)) =>
            {
                given
            }
            (None, _) if names.contains(&"origin") => "origin",
            (None, [only]) => only,
            (_, []) => {
                return Err(
                    Error::refused("this repository has no remote").with_hint("add one, or give a URL")
                );
            }
            _ => {
                let missing = excerpt(given.unwrap_or("origin"), 60);
                return Err(Error::refused(format!("there is no remote {missing}"))
                    .with_hint(format!("name one of {}, or give a URL", excerpt(&names.join(", "), 200))));
            }
        }
        .to_owned();
        let address = remote.text(&["ls-remote", "--get-url", "--", &remote.target], b"")?;
        // A push builds on what was fetched, so both must go to one place.
        let pushed_to = remote.text(&["remote", "get-url", "--push", "--", &remote.target], b"");
        let address = match pushed_to {
            Ok(url) if url != address => {
                remote.target.clone_from(&url);
                url
            }
            _ => address,
        };
        remote.last_exchanged = format!("refs/stigmergy/remotes/{:016x}", xxh3_64(address.as_bytes()));
        Ok(remote)
    }

    /// Fit to print.
    pub(crate) fn name(&self) -> String {
        match self.target.split_once("://").zip(self.target.rsplit_once('@')) {
            Some(((scheme, _), (_, place))) => excerpt(&format!("{scheme}://{place}"), 200),
            None => excerpt(&self.target, 200),
        }
    }

    pub(crate) fn is_new(&self) -> bool {
        self.text(&["rev-parse", "--verify", "--quiet", &self.last_exchanged], b"").is_err()
    }

    /// Records a sync. Where the remote has no commit yet, an empty one that is never sent stands for it.
    pub(super) fn remember(&self, commit: Option<String>) -> Result<()> {
        let commit = commit.map_or_else(|| self.commit(&SyncFiles::default(), None, 0), Ok)?;
        self.text(&["update-ref", &self.last_exchanged, &commit], b"").map(drop)
    }

    /// The time of the latest sync in a commit's history that is dated no later than `time`, or 0.
    pub(super) fn last_sync_before(&self, commit: &str, time: Millis) -> Result<Millis> {
        let until = format!("--min-age={}", time.max(0) / 1000);
        let found = self.text(&["rev-list", "--max-count=1", "--timestamp", &until, commit], b"")?;
        let seconds = found.split(' ').next().and_then(|seconds| seconds.parse::<Millis>().ok());
        Ok(seconds.map_or(0, |seconds| seconds * 1000))
    }

    /// The remote's commit, if it has one, with its objects brought here.
    pub(super) fn fetch(&self) -> Result<Option<String>> {
        let listed = self.text(&["ls-remote", "--", &self.target, REF], b"")?;
        let tip = listed.lines().find_map(|line| line.strip_suffix(REF)?.strip_suffix('\t'));
        let Some(tip) = tip else { return Ok(None) };
        if self
            .text(&["rev-parse", "--verify", "--quiet", &self.last_exchanged], b"")
            .is_ok_and(|last| last == tip)
        {
            return Ok(Some(tip.to_owned()));
        }
        let flags = "fetch --quiet --refmap= --no-write-fetch-head --no-tags --no-prune --no-recurse-submodules \
                     --no-filter --no-auto-gc --no-write-commit-graph --";
        self.text(&Vec::from_iter(flags.split(' ').chain([&*self.target, REF])), b"")?;
        Ok(Some(tip.to_owned()))
    }

    pub(super) fn read(&self, commit: &str) -> Result<SyncFiles> {
        let listing =
            self.text(&["ls-tree", "--long", "--full-tree", &format!("{commit}^{{commit}}")], b"")?;
        let content = |name: &str| {
            let entry = listing.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix('\t'));
            let [_, "blob", id, size] = Vec::from_iter(entry.unwrap_or_default().split_whitespace())[..]
            else {
                return Ok(Vec::new());
            };
            format::check_size(name, size.parse().unwrap_or(usize::MAX))?;
            self.run(self.command(&["cat-file", "blob", id]), b"")
        };
        format::check_version(&content(format::VERSION_FILE)?)?;
        Ok(SyncFiles { notes: content(format::NOTES_FILE)?, tombstones: content(format::TOMBSTONES_FILE)? })
    }

    /// Nothing in the commit says who made it, or in which time zone.
    pub(super) fn commit(&self, files: &SyncFiles, parent: Option<&str>, now: Millis) -> Result<String> {
        let mut entries = String::new();
        for (name, content) in files.named() {
            let blob = self.text(&["hash-object", "-w", "--no-filters", "--stdin"], content)?;
            entries += &format!("100644 blob {blob}\t{name}\n");
        }
        let tree = self.text(&["mktree"], entries.as_bytes())?;
        let mut command = self.command(&["commit-tree", "--no-gpg-sign", "-m", "Exchange notes", &tree]);
        command.args(parent.iter().flat_map(|parent| ["-p", parent]));
        for role in ["AUTHOR", "COMMITTER"] {
            let values = [("NAME", NAME), ("EMAIL", MAIL), ("DATE", &format!("@{} +0000", now / 1000))];
            command.envs(values.map(|(field, value)| (format!("GIT_{role}_{field}"), value)));
        }
        Ok(String::from_utf8_lossy(&self.run(command, b"")?).trim().to_owned())
    }

    /// Never forced, so it fails if another sync came first. The pre-push hook is for code, and may edit it.
    pub(super) fn push(&self, commit: &str) -> Result<()> {
        let flags = "push --quiet --no-verify --no-signed --no-follow-tags --recurse-submodules=no --";
        let refspec = format!("{commit}:{REF}");
        self.text(&Vec::from_iter(flags.split(' ').chain([&*self.target, &refspec])), b"").map(drop)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = git::command(&self.root);
        command.args(["-c", "i18n.commitEncoding=UTF-8", "-c", "advice.pushUpdateRejected=false"]);
        if !self.target.contains([':', '/', '\\', '=']) && !self.target.is_empty() {
            command.args(["-c", &format!("remote.{}.mirror=false", self.target)]);
        }
        command.args(arguments);
        command
    }

    fn text(&self, arguments: &[&str], input: &[u8]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(self.command(arguments), input)?).trim().to_owned())
    }

    /// git asks for a password on the terminal itself, so its streams can be ours.
    fn run(&self, mut command: Command, input: &[u8]) -> Result<Vec<u8>> {
        let unstarted = |cause: std::io::Error| {
            Error::unavailable(format!("cannot run git ({cause})")).with_hint("install it").with_source(cause)
        };
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(unstarted)?;
        // These commands read all their input before they print. If one stops early, its exit code says so.
        let _ = child.stdin.take().map(|mut pipe| pipe.write_all(input));
        let output = child.wait_with_output().map_err(unstarted)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = String::from_utf8_lossy(&output.stderr).replace(&self.target, &self.name());
        Err(Error::unavailable(format!("git says: {}", excerpt(said.trim_end().trim_end_matches('.'), 600))))
    }
}
