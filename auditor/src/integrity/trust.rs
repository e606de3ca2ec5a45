//! Which keys a document's seal may be by.

use sodtori_ledger::{KeyUse, PublicKey};

/// A key signs up to its retirement, and a device's clock may have run this far ahead of that.
const CLOCK_SLACK_MS: u64 = 10 * 60_000;

#[derive(Clone, Copy, Debug)]
pub enum Trust<'a> {
    /// The ledger's own history. Whatever history a document brings is ignored.
    History(&'a [KeyUse]),
    /// One key, and those that an unbroken chain of handovers links to it.
    Key(PublicKey),
}

impl Trust<'_> {
    /// The keys to trust, given the history that a document `claims`.
    pub fn history(self, ledger: &str, claims: &[KeyUse]) -> Result<Vec<KeyUse>, String> {
        match self {
            Trust::History(known) => Ok(known.to_vec()),
            Trust::Key(key) if claims.is_empty() => {
                Ok(vec![KeyUse { key, from_entry: 0, at: 0, handover: None }])
            }
            Trust::Key(key) if claims.iter().all(|used| used.key != key) => {
                Err(format!("{key} is not among the ledger's keys"))
            }
            Trust::Key(_) => {
                match claims.windows(2).find(|pair| !pair[1].follows(ledger, &pair[0])) {
                    Some(pair) => Err(format!(
                        "the handover to the key {} is not signed by both keys",
                        pair[1].key
                    )),
                    None => Ok(claims.to_vec()),
                }
            }
        }
    }
}

/// When `key` was retired, if that was clearly before `at_ms`.
pub(super) fn retired_before(history: &[KeyUse], key: PublicKey, at_ms: u64) -> Option<u64> {
    let next = history.windows(2).find(|pair| pair[0].key == key)?[1];
    (next.at.saturating_add(CLOCK_SLACK_MS) < at_ms).then_some(next.at)
}
