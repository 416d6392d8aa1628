//! Sends calls to a server, with the system's roots and proxy settings.

use std::time::{Duration, Instant};

use ureq::{
    Agent,
    http::{HeaderValue, Response, Uri, header::AUTHORIZATION},
    tls::{RootCerts, TlsConfig},
};

use super::{
    RemoteStore, protocol,
    protocol::{
        CLOCK_HEADER, ErrorBody, NOT_UNDERSTOOD, PROTOCOL, PROTOCOL_HEADER, REQUEST_HEADER, VERSION,
        VERSION_HEADER,
    },
    proxy,
};
use crate::{
    base::{
        error::{Error, ErrorKind, Result},
        text::excerpt,
    },
    store::engine::{Clock, Options},
};

const MOST_REPLY_BYTES: u64 = 128 << 20;

/// The server closes a connection that has been idle for ten seconds.
const LONGEST_IDLE: Duration = Duration::from_secs(5);

/// The time limit is for each silence, since connecting takes several round trips. A whole call gets this many.
const SILENCES_IN_A_CALL: u32 = 3;

pub(super) struct HttpClient {
    agent: Agent,
    address: String,
    authorization: Option<HeaderValue>,
    timeout: Duration,
    clock: Clock,
}

impl HttpClient {
    /// Making a client sends nothing. No message repeats an address that may hold a secret.
    pub(super) fn new(address: String, options: &Options) -> Result<Self> {
        if address.contains(['@', '?', '#'])
            || !address.parse::<Uri>().is_ok_and(|uri| uri.host().is_some_and(|host| !host.is_empty()))
        {
            return Err(Error::invalid(
                "a server's address is a scheme, a host and perhaps a port and a path",
            )
            .with_hint("give it as https://HOST, and the token in STIGMERGY_TOKEN"));
        }
        let authorization = options.token.as_deref().map(|token| {
            let mut value = HeaderValue::from_str(&format!("Bearer {}", token.trim())).map_err(|_| {
                Error::invalid("the token holds characters that no token has").with_hint("copy it again")
            })?;
            value.set_sensitive(true);
            Ok(value)
        });
        #[allow(deprecated, reason = "it lacks only post-quantum key exchange, and builds far more easily")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(provider.into());
        // A redirect would take the token to whatever it names.
        let config =
            Agent::config_builder().max_redirects(0).http_status_as_error(false).max_idle_age(LONGEST_IDLE);
        let silence = Some(options.timeout);
        let config = config.timeout_resolve(silence).timeout_connect(silence);
        let config = config.timeout_per_read(silence).timeout_per_write(silence);
        let proxy = address.parse().ok().and_then(|address| proxy::for_address(&address));
        Ok(Self {
            agent: config.proxy(proxy).tls_config(tls.build()).build().into(),
            address,
            authorization: authorization.transpose()?,
            timeout: options.timeout,
            clock: options.clock.clone(),
        })
    }

    fn send(
        &self,
        name: &str,
        id: &str,
        body: &str,
        within: Duration,
    ) -> Result<Response<Vec<u8>>, ureq::Error> {
        let mut request = self
            .agent
            .post(format!("{}/v1/{PROTOCOL}/{name}", self.address))
            .content_type("application/json");
        if let Some(authorization) = &self.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        let request = request
            .header(VERSION_HEADER, VERSION)
            .header(REQUEST_HEADER, id)
            .header(CLOCK_HEADER, self.clock.now());
        let (head, body) = request.config().timeout_global(Some(within)).build().send(body)?.into_parts();
        Ok(Response::from_parts(head, body.into_with_config().limit(MOST_REPLY_BYTES).read_to_vec()?))
    }

    fn unusable(&self, kind: ErrorKind, problem: &str, hint: &str) -> Error {
        Error::new(kind, format!("cannot use the store {}: {problem}", self.address)).with_hint(hint)
    }

    fn unreachable(&self, cause: ureq::Error) -> Error {
        let (problem, hint) = match &cause {
            ureq::Error::Timeout(_) => (
                format!(
                    "it did not answer within {} s, and may or may not have taken the call",
                    self.timeout.as_secs_f64()
                ),
                "Check the server and the network, and try again",
            ),
            _ if cause.to_string().contains("certificate") => {
                (cause.to_string(), "Add its authority to the system's roots, or name that in SSL_CERT_FILE")
            }
            _ => (cause.to_string(), "Check that the server is up and can be reached, and try again"),
        };
        self.unusable(ErrorKind::Unavailable, &problem, hint).with_source(cause)
    }

    fn refusal(&self, response: &Response<Vec<u8>>) -> Error {
        let (status, header) =
            (response.status().as_u16(), |name| response.headers().get(name)?.to_str().ok());
        let said = serde_json::from_slice(response.body()).ok().map(|ErrorBody { error }| error);
        let message = said.as_ref().map(|said| excerpt(&said.message, 400));
        let refused = |problem: &str, hint| self.unusable(ErrorKind::Refused, problem, hint);
        match (status, header(VERSION_HEADER), message) {
            (401, ..) if self.authorization.is_some() => refused(
                "the token is wrong or was revoked",
                "Set STIGMERGY_TOKEN to a new one, and run `stigmergy-mcp init` to save it",
            ),
            (401, ..) => {
                refused("it needs a token", "Set STIGMERGY_TOKEN, and run `stigmergy-mcp init` to save it")
            }
            (300..=399, ..) => {
                refused("it redirects, and a token follows no redirect", "Name the address that it leads to")
            }
            (404, ..) if header(PROTOCOL_HEADER).is_some() => {
                refused("it has nothing at this path", "Give its address without /v1")
            }
            (NOT_UNDERSTOOD, Some(version), _) => {
                let problem = format!(
                    "it runs stigmergy-mcp {}, which does not understand this {VERSION}",
                    excerpt(version, 20)
                );
                refused(
                    &problem,
                    if is_newer(version, VERSION) { "Upgrade this program" } else { "Upgrade the server" },
                )
            }
            (404, _, Some(_)) => refused("its stigmergy-mcp is older than this one", "Upgrade the server"),
            (_, Some(_), Some(message)) if let Some(kind) = protocol::kind_of(status) => {
                let hint = said.and_then(|said| said.hint).map(|hint| excerpt(&hint, 200));
                hint.into_iter().fold(Error::new(kind, message), Error::with_hint)
            }
            (413, ..) => {
                self.unusable(ErrorKind::Invalid, "the call is too large for it", "Send less at once")
            }
            (408 | 429 | 500.., ..) => {
                self.unusable(ErrorKind::Unavailable, &format!("it answered {status}"), "Try again")
            }
            _ => {
                refused(&format!("it answered {status}, and is no stigmergy-mcp server"), "Check the address")
            }
        }
    }
}

impl RemoteStore for HttpClient {
    fn address(&self) -> &str {
        &self.address
    }

    /// A call whose connection broke, or whose replica had gone, is sent once more. The server applies it once.
    fn call(&self, name: &str, arguments: &str) -> Result<Vec<u8>> {
        let (id, longest) = (uuid::Uuid::new_v4().to_string(), self.timeout * SILENCES_IN_A_CALL);
        let deadline = Instant::now() + longest;
        let mut outcome = self.send(name, &id, arguments, longest);
        let is_worth_repeating = match &outcome {
            Ok(response) => matches!(response.status().as_u16(), 502..=504),
            Err(cause) => matches!(cause, ureq::Error::Io(_) | ureq::Error::Protocol(_)),
        };
        if is_worth_repeating && let Some(left) = deadline.checked_duration_since(Instant::now()) {
            outcome = self.send(name, &id, arguments, left);
        }
        let response = outcome.map_err(|cause| self.unreachable(cause))?;
        let is_ours = response.status() == 200 && response.headers().contains_key(VERSION_HEADER);
        if is_ours { Ok(response.into_body()) } else { Err(self.refusal(&response)) }
    }
}

fn is_newer(version: &str, than: &str) -> bool {
    let numbers =
        |version: &str| Vec::from_iter(version.split(['.', '-']).map_while(|part| part.parse::<u64>().ok()));
    numbers(version) > numbers(than)
}
