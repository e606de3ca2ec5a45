//! The studio's count of honest play sessions.

use sodtori_auditor::standings::{SESSIONS, SessionChange};
use sodtori_ledger::journal;
use sodtori_ledger::store::View;

use crate::Problem;
use crate::service::Service;
use crate::wire::{Paging, Session, Sessions};

const GAME_ID: &str = "sod_tori_i";

impl Service {
    /// Oldest first. The cursor is twice a journal position, plus the side, so a rebuild keeps it.
    pub(crate) fn sessions(&self, paging: &Paging) -> Result<Sessions, Problem> {
        let (limit, mut rows) = (paging.limit()?, Vec::new());
        let mut next: u64 = paging.cursor(|cursor| cursor.parse().ok())?.unwrap_or(0);
        for (position, SessionChange { sealed, change }) in
            self.db().page(SESSIONS.all().from(&(next / 2)), limit + 1)?
        {
            let summary = journal::summary(self.db(), sealed)?;
            for (side, player) in summary.humans() {
                let place = position * 2 + side as u64;
                if change[side] != 0 && place >= next && rows.len() < limit {
                    let (code, ended_at) = (summary.code, summary.ended_at_ms);
                    rows.push(Session {
                        id: format!("{code}-{side}"),
                        change: change[side],
                        code,
                        player,
                        ended_at,
                    });
                    next = place + 1;
                }
            }
        }
        Ok(Sessions { game: GAME_ID.into(), rows, next: next.to_string() })
    }
}
