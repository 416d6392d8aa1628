//! The page's files and the requests that it makes. These routes are private to the page, and change with it.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Query, State},
    http::{
        StatusCode,
        header::{CONTENT_TYPE, LINK},
    },
    middleware,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use serde::{Deserialize, Serialize};

use super::{Map, actions::perform, areas, briefing, details, guard::guard, view};
use crate::{
    base::error::{ErrorKind, Result},
    serve::web::blocking,
};

#[derive(Deserialize)]
struct Typed {
    text: String,
}

macro_rules! embedded {
    ($($name:literal),* $(,)?) => { [$((concat!("/", $name), include_str!(concat!("page/", $name)))),*] };
}

pub(super) fn router(map: Arc<Map>) -> Router {
    let files = embedded![
        "api.js",
        "branch.js",
        "branches.js",
        "briefing.js",
        "cards.js",
        "chrome.js",
        "compose.js",
        "curve.js",
        "dom.js",
        "findings.js",
        "layout.js",
        "main.js",
        "overview.js",
        "people.js",
        "place.js",
        "selection.js",
        "tile.js",
        "treemap.js",
        "words.js",
        "base.css",
        "frame.css",
        "code.css",
        "form.css",
        "branches.css",
        "panel.css",
        "treemap.css",
        "icon.svg",
    ];
    // The browser would otherwise learn of the scripts one import at a time.
    let scripts = files.iter().filter(|(path, _)| path.ends_with(".js"));
    let preloads = Vec::from_iter(scripts.map(|(path, _)| format!("<{path}>; rel=modulepreload"))).join(", ");
    let page =
        ([(CONTENT_TYPE, media_type("/").to_owned()), (LINK, preloads)], include_str!("page/index.html"));
    let mut router = Router::new().route("/", get(async move || page));
    for (path, content) in files {
        router = router.route(path, get(async move || ([(CONTENT_TYPE, media_type(path))], content)));
    }
    router
        .route("/api/pulse", get(async |State(map)| answer(map, Map::pulse).await))
        .route(
            "/api/view",
            get(async |State(map), Query(asked)| answer(map, move |map| view::of(map, &asked)).await),
        )
        .route(
            "/api/area",
            get(async |State(map), Query(Typed { text })| {
                answer(map, move |map| Ok(areas::advise(map, &text))).await
            }),
        )
        .route(
            "/api/briefing",
            get(async |State(map), Query(asked)| answer(map, move |map| briefing::of(map, &asked)).await),
        )
        .route(
            "/api/branch",
            get(async |State(map), Query(asked)| answer(map, move |map| details::of(map, &asked)).await),
        )
        .route("/api/act", post(async |State(map), Json(act)| answer(map, |map| perform(map, act)).await))
        .layer(middleware::from_fn(guard))
        .with_state(map)
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    }
}

async fn answer<T: Serialize>(
    map: Arc<Map>,
    work: impl FnOnce(&Map) -> Result<T> + Send + 'static,
) -> Response {
    let answered = blocking(move || {
        let answer = work(&map).map(|answer| Json(answer).into_response());
        map.look_again();
        answer
    })
    .await;
    answered.unwrap_or_else(|error| {
        let status = match error.kind() {
            ErrorKind::Invalid => StatusCode::BAD_REQUEST,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Refused | ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        };
        (status, error.to_string()).into_response()
    })
}
