use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};
use sodtori_engine::RuleSet;

/// Every setting has a default, so none is needed. `docs/settings.md` describes them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub default_rules: RuleSet,
    pub snapshot_every: NonZeroU16,
    pub write_queue: NonZeroU16,
    /// An operator's token that outlives a restart, for commands run on other machines.
    pub admin_token: Option<String>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            default_rules: RuleSet::RULEBOOK,
            snapshot_every: const { NonZeroU16::new(32).unwrap() },
            write_queue: const { NonZeroU16::new(256).unwrap() },
            admin_token: None,
        }
    }
}

impl Settings {
    /// Refuses values that parse but cannot work.
    pub fn check(&self) -> Result<(), String> {
        if self.admin_token.as_ref().is_some_and(|token| token.len() < 16) {
            return Err("admin_token must have at least 16 characters".into());
        }
        Ok(())
    }
}
