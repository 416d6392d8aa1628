//! Joins the tools to rmcp.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, RequestMetaObject, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};

use super::{Server, schema, tools::Tool};
use crate::{advice::Via, base::text::excerpt, clients, notes::fields::Fields};

/// Kept apart from `Server`, so that rmcp's traits are no part of the public interface.
#[derive(Clone)]
pub(super) struct ToolHandler(pub(super) Server);

impl ServerHandler for ToolHandler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(crate::PROGRAM, env!("CARGO_PKG_VERSION")))
            .with_instructions(schema::instructions(self.0.listing))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(schema::definitions(self.0.listing)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        self.call(request, &context.meta).map(Into::into)
    }
}

impl ToolHandler {
    /// Blocks until the store has answered.
    pub(super) fn call(
        &self,
        request: CallToolRequestParams,
        meta: &RequestMetaObject,
    ) -> Result<CallToolResult, ErrorData> {
        let Some(tool) = Tool::named(&request.name) else {
            let (name, tools) = (excerpt(&request.name, 60), Tool::ALL.map(Tool::name).join(", "));
            return Err(ErrorData::invalid_params(
                format!("Tool {name} not found. The tools are {tools}"),
                None,
            ));
        };
        let arguments = Fields(request.arguments.unwrap_or_default());
        let meta = |key: &str| meta.get(key)?.as_str();
        let call_id = clients::call_in_meta(meta);
        let call = || {
            let via = Via::Tool { conversation: clients::conversation_in_meta(meta) };
            let ticket = tool.ticket(call_id, &arguments.0);
            let store = self.0.store_for(&ticket).map_err(|error| error.to_string())?;
            let identified = store.for_call(&ticket, via);
            tool.call(identified.as_ref().unwrap_or(&store), (self.0.replies, self.0.listing), arguments)
        };
        // Unguarded, a panic would leave the request unanswered for ever.
        let result = match catch_unwind(AssertUnwindSafe(call)) {
            Ok(Ok(blocks)) => CallToolResult::success(blocks.into_iter().map(ContentBlock::text).collect()),
            Ok(Err(error)) => CallToolResult::error(vec![ContentBlock::text(error)]),
            Err(_) => CallToolResult::error(vec![ContentBlock::text(
                "This call failed on a bug in stigmergy-mcp. Other calls still work; please report it.",
            )]),
        };
        Ok(result)
    }
}
