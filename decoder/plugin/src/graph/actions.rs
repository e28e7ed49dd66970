//! The fields that all actions have, and those of the simple ones.

use memo_decoder::Action;

use super::Field;
use super::values::{self, address, date, hash, lock, scalar, script_of, text};
use crate::contract::GraphValue;
use crate::index::entries::Entry;

pub fn resolve(field: &Field, entry: &Entry) -> Option<GraphValue> {
    let query = field.query;
    Some(match field.name {
        "tx_hash" => hash(entry.txid),
        "tx" => values::tx(entry.txid),
        "index" => scalar(entry.position.vout),
        "address" => address(query, &script_of(entry.author)),
        "lock" => lock(entry.author),
        "verified" => scalar(entry.verified),
        "seen" => date(entry.seen),
        "status" => scalar(match query.context.final_height {
            _ if entry.pending => "PENDING",
            Some(newest) if entry.position.height <= newest => "FINAL",
            _ => "CONFIRMED",
        }),
        "name" if field.type_name == "RoomFollow" => text(entry.topic()?),
        "name" | "text" | "pic" => text(entry.text()),
        "room" => (entry.topic()).map_or(GraphValue::Null, |it| {
            GraphValue::Object(it.lossy().as_bytes().into())
        }),
        "unfollow" => scalar(matches!(
            entry.action(),
            Action::Unfollow { .. } | Action::TopicUnfollow { .. }
        )),
        "follow_address" => address(query, &script_of(entry.followee()?)),
        "follow_lock" => lock(entry.followee()?),
        _ => return None,
    })
}
