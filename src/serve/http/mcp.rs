//! The tools, for a caller whose token was checked with its request and whose disk is elsewhere.

use std::{sync::Arc, time::Duration};

use axum::http::request::Parts;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult,
        PaginatedRequestParams, ServerConfig,
    },
    service::RequestContext,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use serde_json::{Map, Value};
use tokio::{sync::Semaphore, time::timeout};

use super::layers::RequestLog;
use crate::{
    base::{limits::MESSAGE_BYTES, text::excerpt},
    library::TraceStore,
    notes::{
        area,
        fields::{Fields, JsonField},
    },
    project::Workspace,
    serve::{Server, handler::ToolHandler, tools::Tool, web::blocking},
};

/// Further searches wait their turn, which leaves connections and processor time to hooks, whose time is short.
const SEARCHES_AT_ONCE: usize = 8;
/// After this, a search goes ahead and meets the store's own time limit.
const LONGEST_QUEUE: Duration = Duration::from_secs(3);

pub(super) fn service(server: Server) -> StreamableHttpService<RemoteHandler, NeverSessionManager> {
    // The router's own guard checks Host and Origin, before it checks the token.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MESSAGE_BYTES)
        .disable_allowed_hosts();
    let handler =
        RemoteHandler { tools: ToolHandler(server), searches: Arc::new(Semaphore::new(SEARCHES_AT_ONCE)) };
    StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config)
}

#[derive(Clone)]
pub(super) struct RemoteHandler {
    tools: ToolHandler,
    searches: Arc<Semaphore>,
}

impl ServerHandler for RemoteHandler {
    fn get_info(&self) -> ServerConfig {
        self.tools.get_info()
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.tools.list_tools(request, context).await
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let bug = || ErrorData::internal_error("This call failed on a bug in stigmergy-mcp", None);
        let extensions = &context.extensions.get::<Parts>().ok_or_else(bug)?.extensions;
        let store = extensions.get::<TraceStore>().ok_or_else(bug)?.clone();
        let entry = extensions.get::<RequestLog>().ok_or_else(bug)?.clone();
        let handler = ToolHandler(Server { store, ..self.tools.0.clone() });
        let (tool, absolute) =
            (excerpt(&request.name, 60), request.arguments.as_ref().and_then(absolute_area));
        let advice = |path| {
            format!(
                "{path} is an absolute path, and this server cannot see your disk, so others will not match it. Give \
             the path relative to the repository's root."
            )
        };
        if let Some(path) = absolute.as_ref().filter(|_| leaves_mark(&request)) {
            entry.set("tool", tool);
            entry.set("failed", true);
            return Ok(CallToolResult::error(vec![ContentBlock::text(format!(
                "Nothing was stored. {}",
                advice(path)
            ))])
            .into());
        }
        let _turn = match Tool::named(&request.name) {
            Some(Tool::Sense | Tool::Gradient) => timeout(LONGEST_QUEUE, self.searches.acquire()).await.ok(),
            _ => None,
        };
        let meta = context.meta;
        let mut result = blocking(move || Ok(handler.call(request, &meta))).await.map_err(|_| bug())??;
        entry.set("tool", tool);
        entry.set("failed", result.is_error == Some(true));
        result.content.extend(absolute.as_ref().map(advice).map(ContentBlock::text));
        Ok(result.into())
    }
}

fn leaves_mark(request: &CallToolRequestParams) -> bool {
    let is_release = request
        .arguments
        .iter()
        .filter_map(|given| given.get("release"))
        .any(|it| bool::read(it) == Some(true));
    matches!(Tool::named(&request.name), Some(Tool::Deposit | Tool::Claim)) && !is_release
}

fn absolute_area(arguments: &Map<String, Value>) -> Option<String> {
    let given =
        ["area", "also"].into_iter().filter_map(|name| Some((name.into(), arguments.get(name)?.clone())));
    let mut fields = Fields(given.collect());
    let also: Vec<String> = fields.optional("also").ok()?.unwrap_or_default();
    let areas = fields.optional::<String>("area").ok()?.into_iter().chain(also);
    let mut cleaned = areas.filter_map(|text| Workspace::default().area(&text).ok());
    cleaned
        .find(|it| !it.is_whole_project() && area::is_absolute(it.path()))
        .map(|it| excerpt(it.shown(), 100))
}
