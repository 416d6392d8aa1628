//! Recognises text that looks like a credential, by its form. A hash or an id does not count.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

/// How issuers begin their keys, and the fewest characters that follow.
const PREFIXES: &[(&str, usize, &str)] = &[
    ("AKIA ASIA", 16, "an AWS key"),
    ("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 20, "a GitHub token"),
    ("glpat- gldt- glrt-", 16, "a GitLab token"),
    ("xoxb- xoxp- xoxa- xoxs- xoxr- xapp-", 10, "a Slack token"),
    ("sk_live_ sk_test_ rk_live_ whsec_", 16, "a Stripe key"),
    ("AIza GOCSPX- ya29.", 24, "a Google key"),
    ("sk- hf_ npm_ pypi- SG. dop_v1_ shpat_ hvs. gsk_ xai-", 24, "an API key"),
    ("stig_", 20, "a stigmergy-mcp token"),
];

/// The endings of names whose value is a password or a key, without their `_` and `-`.
const PASSWORD_NAMES: &str = "password passwd passphrase";
const SECRET_NAMES: &str = "pwd secret token apikey accesskey accountkey secretkey privatekey secretkeybase";

/// Files of these names, or with these endings, hold nothing but secrets.
const SECRET_FILES: &str = ".env .envrc .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .dev.vars credentials \
    credentials.json kubeconfig id_rsa id_dsa id_ecdsa id_ed25519";
const SECRET_ENDINGS: &str =
    ".env .pem .key .p8 .p12 .pfx .ppk .jks .keystore .kdbx .tfvars .tfstate .secret .secrets";
/// A file such as `.env.example` is written to be read.
const SAMPLE_ENDINGS: &str = ".example .sample .template .dist";
/// A line of a key in PEM's form has 64 characters, and one of OpenSSH's has 70.
const LINE_OF_A_KEY: std::ops::RangeInclusive<usize> = 60..=76;

const SHORTEST_SECRET: usize = 7;
/// In `API_KEY: &'static str = "…"` the name is the third word before its value.
const WORDS_TO_THE_NAME: usize = 3;

/// Someone else's text that has passed the screen for credentials: code, a subject, a plan or a merge note.
/// Findings hold no other sort, so nothing reaches a model, a page, the log or a shared store unscreened.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Screened(String);

impl Screened {
    pub(crate) fn new(text: &str) -> Self {
        Self::part_of(text, || text.to_owned())
    }

    /// For a text that is to be cut short. The whole is screened, since a cut could hide what a value is.
    pub(crate) fn part_of(whole: &str, part: impl FnOnce() -> String) -> Self {
        Self(in_text(whole).map_or_else(part, |sort| format!("(withheld, since it seems to hold {sort})")))
    }
}

impl Deref for Screened {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// Whether a file is one that is named and never shown.
pub(crate) fn is_secret_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    let ends_in = |endings: &str| endings.split_whitespace().any(|ending| name.ends_with(ending));
    let is_listed = SECRET_FILES.split_whitespace().any(|it| it == name) || ends_in(SECRET_ENDINGS);
    let is_data = ends_in(".json .yaml .yml .toml .ini .properties");
    (is_listed || name.starts_with(".env.") || (name.starts_with("secrets.") && is_data))
        && !ends_in(SAMPLE_ENDINGS)
}

pub(crate) fn in_text(text: &str) -> Option<&'static str> {
    let mut words = text.split(|it: char| !it.is_ascii_alphanumeric() && !matches!(it, '_' | '-' | '.'));
    let others = [
        (has_private_key as fn(&str) -> bool, "a private key"),
        (has_url_with_password, "a password in a URL"),
        (has_authorization, "an authorization header"),
        (has_assigned_secret, "a password or key"),
        (has_quoted_secret, "a password or key"),
        (has_secret_flag, "a password or key"),
        (|text| text.contains("hooks.slack.com/services/T"), "a Slack webhook"),
    ];
    words
        .find_map(issued_key)
        .or_else(|| others.into_iter().find(|(test, _)| test(text)).map(|(_, sort)| sort))
}

fn issued_key(word: &str) -> Option<&'static str> {
    if word.len() < 15 {
        return None;
    }
    if word.starts_with("eyJ") && word.contains(".eyJ") {
        return Some("a JSON web token");
    }
    // `npm_config_user_agent_string` is a name, and a key has a long run without a break.
    let is_key =
        |rest: &str, fewest| rest.len() >= fewest && rest.split(['_', '-', '.']).any(is_unlike_a_word);
    let issuer = PREFIXES.iter().find(|(prefixes, fewest, _)| {
        prefixes.split(' ').filter_map(|prefix| word.strip_prefix(prefix)).any(|rest| is_key(rest, *fewest))
    });
    issuer.map(|(.., sort)| *sort)
}

fn is_unlike_a_word(run: &str) -> bool {
    run.len() >= 16 || (run.len() >= 8 && run.contains(|it: char| it.is_ascii_digit()))
}

/// A change to a key may show a line from its middle, without its heading.
fn has_private_key(text: &str) -> bool {
    let line = text.trim_matches(|it: char| is_filler(it) || it == ',').trim_end_matches("\\n");
    let has = |test: fn(&u8) -> bool| line.as_bytes().iter().any(test);
    let is_base64 = line.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
    let is_mixed = has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase) && has(u8::is_ascii_digit);
    (LINE_OF_A_KEY.contains(&line.len()) && is_base64 && is_mixed)
        || text
            .split("-----BEGIN ")
            .skip(1)
            .any(|rest| rest.split("-----").next().is_some_and(|it| it.contains("PRIVATE KEY")))
}

fn has_url_with_password(text: &str) -> bool {
    text.split("://").skip(1).any(|rest| {
        let authority =
            rest.split(|it: char| it.is_whitespace() || "/\"".contains(it)).next().unwrap_or_default();
        authority.rsplit_once('@').is_some_and(|(user, _)| match user.split_once(':') {
            Some((_, password)) => !is_placeholder(password),
            // A token may stand in the place of the user.
            None => user.len() >= 20 && is_secret_value(user),
        })
    })
}

fn has_authorization(text: &str) -> bool {
    word_pairs(text).any(|(scheme, value)| {
        ["bearer", "basic"].iter().any(|it| scheme.eq_ignore_ascii_case(it))
            && value.len() >= 16
            && is_secret_value(value)
    })
}

/// `DB_PASSWORD=hunter22`, `"apiKey": "…"`, `the password is …` or `the password for staging: …`.
fn has_assigned_secret(text: &str) -> bool {
    text.match_indices(['=', ':']).chain(text.match_indices(" is ")).any(|(at, sign)| {
        let (before, after) = (text[..at].trim_end_matches(is_filler), &text[at + sign.len()..]);
        let name = before.trim_end_matches(|it| !is_filler(it)).strip_suffix(" for ").unwrap_or(before);

        let value = || {
            after
                .trim_start_matches(is_filler)
                .split(|it| is_filler(it) || ",;".contains(it))
                .next()
                .unwrap_or_default()
        };
        // What an environment variable is set to is neither prose nor code.
        let is_variable =
            sign == "=" && !after.starts_with(' ') && name.ends_with(|it: char| it.is_ascii_uppercase());
        if is_among(name, PASSWORD_NAMES) || name.ends_with("_PASS") {
            let is_word = || value().len() >= 8 && value().bytes().all(|it| it.is_ascii_alphanumeric());
            is_secret_value(value()) || (is_variable && is_word() && !is_placeholder(value()))
        } else {
            (is_among(name, SECRET_NAMES) || (name.ends_with("_KEY") && value().len() >= 20))
                && is_secret_value(value())
        }
    })
}

/// Code puts a type, a bracket or another sign between a name and its value, as in `API_KEY: str = "…"`,
/// `getenv("DB_PASSWORD", "…")` and `<password>…</password>`.
fn has_quoted_secret(text: &str) -> bool {
    text.match_indices(['"', '\'', '>']).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let Some(end) = after.find(['"', '\'', '<', '>']) else { return false };
        let literal = &after[..end];
        if literal.len() < SHORTEST_SECRET || literal.contains(char::is_whitespace) {
            return false;
        }
        let is_named = |names: &str| {
            let words = before.rsplit(|it: char| !it.is_ascii_alphanumeric() && it != '_');
            words.filter(|word| !word.is_empty()).take(WORDS_TO_THE_NAME).any(|word| is_among(word, names))
        };
        // A password may be a plain word, which only an assignment tells from a label.
        let is_assigned_word =
            before.trim_end().ends_with('=') && literal.bytes().all(|it| it.is_ascii_alphanumeric());
        if is_secret_value(literal) {
            is_named(PASSWORD_NAMES) || is_named(SECRET_NAMES)
        } else {
            is_assigned_word && !is_placeholder(literal) && is_named(PASSWORD_NAMES)
        }
    })
}

fn is_among(name: &str, endings: &str) -> bool {
    let letters = name.bytes().rev().filter(|byte| !b"_- ".contains(byte)).map(|it| it.to_ascii_lowercase());
    endings.split(' ').any(|ending| letters.clone().take(ending.len()).eq(ending.bytes().rev()))
}

/// `--password hunter22` or `curl -u admin:hunter22`.
fn has_secret_flag(text: &str) -> bool {
    word_pairs(text).any(|(flag, value)| match flag {
        "--password" | "--token" | "--api-key" => is_secret_value(value),
        // Docker's `-u 1000:1000` names a user and a group.
        "-u" | "--user" => value.split_once(':').is_some_and(|(_, it)| is_secret_value(it)),
        _ => false,
    })
}

fn word_pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let words = || text.split(is_filler).filter(|word| !word.is_empty());
    words().zip(words().skip(1))
}

fn is_filler(character: char) -> bool {
    character.is_whitespace() || matches!(character, '"' | '\'' | '`')
}

/// Prose and code say `token: expired` and `password = form.password`, so a value needs a digit or great length.
fn is_secret_value(value: &str) -> bool {
    let value = value.trim_end_matches(['.', ')']);
    let is_code = value.contains(['(', '[']) || value.contains("::") || value.starts_with(['/', ':', '=']);
    let is_measure =
        ["bytes", "bits", "chars"].contains(&value.trim_start_matches(|it: char| it.is_ascii_digit()));
    let has_digit = value.contains(|it: char| it.is_ascii_digit()) && !is_measure;
    let is_long_run = value.split(['_', '-', '.', '/']).any(|run| run.len() >= 24);
    // `base64-encoded` and `sha256_digest` are words with a number in them.
    let is_phrase = value.contains(['_', '-', '.'])
        && value.split(['_', '-', '.', '/']).all(|run| {
            run.trim_end_matches(|it: char| it.is_ascii_digit()).bytes().all(|it| it.is_ascii_lowercase())
        })
        && !value.ends_with(|it: char| it.is_ascii_digit());
    !is_code
        && !is_placeholder(value)
        && (is_long_run || (value.len() >= SHORTEST_SECRET && has_digit && !is_phrase))
}

fn is_placeholder(value: &str) -> bool {
    value.starts_with(['$', '<', '{', '%'])
        || value.chars().all(|it| "*x.…".contains(it))
        || ["password", "pass", "pwd"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::in_text;

    #[test]
    fn credentials_are_recognised() {
        // They are put together here, so that no scanner takes this file for a leak.
        let body = "a1B2c3D4".repeat(5);
        let keys = [
            "ghp_",
            "sk-ant-api03-",
            "AKIA",
            "xoxb-",
            "glpat-",
            "stig_",
            "Bearer ",
            "api key: ",
            "STRIPE_KEY=",
            "SECRET_KEY_BASE=",
            "eyJhbGciOiJ9.eyJ",
        ];
        let others = [
            "DB_PASSWORD=hunter22",
            "the password is hunter22.",
            r#"{"apiKey":"0a1b2c3d"}"#,
            "postgres://app:tiger@db/x",
            "DB_PASS=Tr0ub4dor3x",
            "PGPASSWORD=correcthorse psql",
            "mysql --password Tr0ub4dor3",
            "curl -u admin:Tr0ub4dor3",
            "https://0a1b2c3d4e5f6a7b8c9d0e1f@host/x.git",
            "The password for staging: Tr0ub4dor3",
            r#"API_KEY: str = "0a1b2c3d4e""#,
            r#"const API_KEY: &'static str = "0a1b2c3d4e";"#,
            r#"apiKey := "0a1b2c3d4e""#,
            r#"os.environ["API_KEY"] = "0a1b2c3d4e""#,
            "'password' => 'Tr0ub4dor3',",
            r#"getenv("DB_PASSWORD", "Tr0ub4dor3")"#,
            "<password>Tr0ub4dor3</password>",
            r#"db_password = "correcthorse""#,
            "AccountName=shop;AccountKey=0a1b2c3d4e5f;",
        ];
        let pem = ["-----BEGIN RSA", "PRIVATE KEY-----"].join(" ");
        for text in keys
            .map(|start| format!("Use {start}{body} here"))
            .into_iter()
            .chain(others.map(str::to_owned))
            .chain([pem])
        {
            assert!(in_text(&text).is_some(), "{text}");
        }
    }

    #[test]
    fn talk_about_credentials_is_left_alone() {
        for text in [
            "The token is refreshed by refresh_token(), and the password: required",
            "password = form.password2(); token: Token::V2Bearer; secret=$SECRET_2",
            "The token is base64-encoded. Basic authentication is off",
            "postgres://user:password@host/db, https://example.com:8080/a@b and ssh://git@host:22/x",
            "Broken since 81f329a0c1d2e3f405162738495a6b7c8d9e0f1a, see 641115aa-1b2c-4d3e-8f90-a1b2c3d4e5f6",
            "npm_config_user_agent_and_more_words sk-learn-compatible-estimator-interface task-1234567890123456789012345",
            "The secret is 32bytes long; CACHE_KEY=users_v2, PGPASSWORD=$PASS docker run -u 1000:1000",
            r#"token = load("config_v2.json"); password = form.get("password"); secret = env["APP_SECRET"]"#,
            "Keys start with ghp_ or AKIA; -----BEGIN CERTIFICATE----- is public",
        ] {
            assert_eq!(in_text(text), None, "{text}");
        }
    }
}
