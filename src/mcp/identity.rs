//! How the agent introduces itself to a peer.

use serde_json::{Value, json};

pub(super) fn identity() -> Value {
    json!({"name": "agent", "version": env!("CARGO_PKG_VERSION")})
}
