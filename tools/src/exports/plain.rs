//! Most lines of an export are a match as the importer takes it. Those are spooled as they are,
//! which saves building and printing each of their moves.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Plain {
    id: String,
    ended_at: u64,
    #[serde(rename = "moves")]
    _moves: IgnoredAny,
}

/// The line's `id` and `endedAt`, if unwrapping it would change nothing.
pub(super) fn heading(line: &[u8]) -> Option<Value> {
    // Every tag of an export tool has two underscores, which JSON could also spell as escapes.
    let plain =
        |text: &&str| text.starts_with('{') && !text.contains("__") && !text.contains("\\u005");
    let text = str::from_utf8(line).ok().filter(plain)?;
    let Plain { id, ended_at, .. } = serde_json::from_str(text).ok()?;
    (!id.is_empty()).then(|| json!({ "id": id, "endedAt": ended_at }))
}
