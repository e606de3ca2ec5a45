//! The two seats of an import document.

use serde_json::Value;
use sodtori_engine::{Side, Sides};
use sodtori_ledger::excerpt;
use sodtori_protocol::MAX_NAME_CHARS;
use sodtori_protocol::document::{field, shown, text};

use crate::accounts::names;

const MAX_UID_CHARS: usize = 128;

#[derive(Clone, Debug, Default)]
pub(super) struct DraftSeat {
    /// `None` is the CPU.
    pub uid: Option<String>,
    pub name: Option<String>,
    pub device: Option<String>,
    pub network: Option<String>,
}

pub(super) fn read(
    document: &Value,
    warnings: &mut Vec<String>,
) -> Result<Sides<DraftSeat>, String> {
    Sides::try_from_fn(|side| {
        let seat = for_side(&document["players"], side)
            .ok_or_else(|| format!("players.{side} is missing"))?;
        let part = |name| field(seat, name).and_then(text);
        let uid = uid_in(field(seat, "uid").unwrap_or(seat))
            .filter(|uid| (1..=MAX_UID_CHARS).contains(&uid.chars().count()));
        let uid = uid.ok_or_else(|| {
            format!("players.{side} needs a uid of 1 to {MAX_UID_CHARS} characters, or \"cpu\", and is {}", shown(seat))
        })?;
        let name = part("displayName").map(|given| {
            let name = names::tidy(&given);
            if name == given { return name; } else if let Some(why) = names::objection(&given).filter(|_| !given.trim().is_empty()) {
                warnings.push(format!("{side}'s name was left out: {why}"));
            } else if name != names::normal(&given) {
                warnings.push(format!(
                    "{side}'s name became {}: a name has at most {MAX_NAME_CHARS} characters, and no control characters",
                    excerpt(&name)
                ));
            }
            name
        });
        Ok(DraftSeat {
            uid: Some(uid).filter(|uid| !uid.eq_ignore_ascii_case("cpu")),
            name: name.filter(|name| !name.is_empty()),
            device: part("device"),
            network: part("network"),
        })
    })
}

/// A uid, or the one at the end of a path like `users/UID`, as some tools write a reference.
pub(super) fn uid_in(value: &Value) -> Option<String> {
    let text = text(value)?;
    match text.rsplit_once('/') {
        Some((path, uid)) if path.rsplit('/').next() == Some("users") => Some(uid.to_owned()),
        _ => Some(text),
    }
}

/// The entry for `side` in an object such as `players`.
pub(super) fn for_side(object: &Value, side: Side) -> Option<&Value> {
    let (key, _) = object.as_object()?.iter().find(|(key, _)| side_named(key) == Some(side))?;
    field(object, key)
}

fn side_named(name: &str) -> Option<Side> {
    let known = [("green", Side::Green), ("red", Side::Red)];
    known.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, side)| side)
}

/// The side that a side's name or a uid means. `None` if that account holds both seats.
pub(super) fn side_of(players: &Sides<DraftSeat>, value: &Value) -> Result<Option<Side>, String> {
    let who = uid_in(value).unwrap_or_default();
    let uid = |side: Side| players[side].uid.as_deref().unwrap_or("cpu");
    let seated =
        |same: fn(&str, &str) -> bool| (same(uid(Side::Green), &who), same(uid(Side::Red), &who));
    let exact = seated(|a, b| a == b);
    match (
        side_named(&who),
        if exact == (false, false) { seated(str::eq_ignore_ascii_case) } else { exact },
    ) {
        (Some(Side::Green), (false, true)) | (Some(Side::Red), (true, false)) => {
            Err(format!("{} is ambiguous: it is one side's name and the other's uid", shown(value)))
        }
        (Some(side), _) => Ok(Some(side)),
        (None, (true, false)) => Ok(Some(Side::Green)),
        (None, (false, true)) => Ok(Some(Side::Red)),
        (None, (true, true)) => Ok(None),
        (None, (false, false)) => {
            Err(format!("{} is not green, red or a player's uid", shown(value)))
        }
    }
}
