//! Who is acting. Models pick names like `claude`, so a name alone is not an identity.

/// Joins the parts of a holder. It is removed from them, so one part cannot pose as two.
const SEPARATOR: char = '\u{1f}';

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct AgentId {
    pub(crate) id: String,
    /// The same agent under its name, or empty. It is set for a conversation that no hook has
    /// reported, whose tool calls therefore arrive under the name alone.
    pub(crate) alias: String,
}

impl AgentId {
    /// A client's conversation: the session's id, then those of the subagents down to this one.
    pub(crate) fn conversation<'a>(ids: impl IntoIterator<Item = &'a str>) -> Self {
        Self::from_id(join("conversation", ids))
    }

    /// A name in a place: the host and worktree, or a token.
    pub(crate) fn named(name: &str, place: &str) -> Self {
        Self::from_id(join("name", [place, name]))
    }

    /// A session, or one of its subagents. Clients may give a session's own id as the subagent's.
    pub(crate) fn in_session(session: &str, subagent: Option<&str>) -> Self {
        Self::conversation([session].into_iter().chain(subagent.filter(|subagent| *subagent != session)))
    }

    pub(crate) fn from_id(id: String) -> Self {
        Self { id, alias: String::new() }
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        // An imported trace has no holder, and is nobody's own.
        let same = |ours: &str, theirs: &str| !ours.is_empty() && ours == theirs;
        same(&self.id, &other.id) || same(&self.id, &other.alias) || same(&self.alias, &other.id)
    }

    /// Whether the other's marks may stop this one. Its own and its parents' never do.
    pub(crate) fn yields_to(&self, other: &Self) -> bool {
        let is_parent = self.id.strip_prefix(&other.id).is_some_and(|rest| rest.starts_with(SEPARATOR));
        !self.is(other) && !is_parent
    }

    /// The range of ids, both ends included, that holds this conversation and its subagents.
    pub(crate) fn family(&self) -> (&str, String) {
        (&self.id, format!("{}{SEPARATOR}\u{10ffff}", self.id))
    }
}

fn join<'a>(sort: &str, parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut id = sort.to_owned();
    for part in parts {
        id.push(SEPARATOR);
        let plain: String = part.chars().filter(|character| !character.is_control()).collect();
        // Ids are indexed, so an overlong part is replaced by its hash.
        if plain.len() > 300 {
            id.push_str(&format!("{:x}", xxhash_rust::xxh3::xxh3_128(plain.as_bytes())));
        } else {
            id.push_str(&plain);
        }
    }
    id
}
