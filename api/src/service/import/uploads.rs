//! CPU matches that a player's own device hosted. The ledger did not see them played, so they can
//! add summons to that player's forever counter and do nothing else.

use serde_json::Value;
use sodtori_engine::{Side, Sides};
use sodtori_ledger::store::{Table, View};
use sodtori_ledger::{Code, Mode, Origin, PlayerId, Seat};

use super::draft::Draft;
use super::played::{Moment, Played};
use crate::service::identity::players::{PROFILES, SIGN_INS};
use crate::service::identity::secrets::Digest;
use crate::service::limits::below;
use crate::service::{Caller, Service, retry};
use crate::wire::{Outcome, Uploaded};
use crate::{Problem, ProblemCode};

/// By a hash of the player and the moves. Imports are here too, as a device may upload a match
/// that its Firestore export also holds.
pub(super) const CPU_MATCHES: Table<Digest, (Code, Origin)> =
    Table::new(0x39, "CPU matches by moves");
/// A player's latest day with uploads, and their number.
const UPLOAD_DAYS: Table<PlayerId, (u64, u32)> = Table::new(0x3a, "uploads by day");

const DAY_MS: u64 = 86_400_000;
/// Devices' clocks run fast.
const CLOCK_SLACK_MS: u64 = 5 * 60_000;

impl Service {
    pub fn upload(&self, caller: &Caller, document: &Value) -> Result<Uploaded, Problem> {
        let (player, now_ms) = (caller.player, self.now_ms());
        let refused =
            |why: String| ProblemCode::BadMatch.because(format!("the match was refused: {why}"));
        let draft = Draft::read(document).map_err(refused)?;
        if draft.mode != Mode::Cpu {
            return Err(refused(
                "only a match against the CPU can be uploaded, with \"cpu\" as one of players"
                    .into(),
            ));
        }
        for uid in Side::BOTH.iter().filter_map(|&side| draft.players[side].uid.as_deref()) {
            if self.named_player(uid)?.is_some_and(|named| named != player) {
                return Err(ProblemCode::NotSeated
                    .because("the match is another player's, and you can upload only your own"));
            }
        }
        let moment = Moment { exported_at_ms: None, now_ms, slack_ms: CLOCK_SLACK_MS };
        let played = Played::check(draft, moment).map_err(|(_, why)| refused(why))?;
        let seats = Sides::from_fn(|side| {
            played.draft.players[side].uid.as_ref().map_or(Seat::CPU, |_| player.into())
        });
        let key = self.cpu_match_key(player, &played);
        let (code, outcome) = retry(|| {
            let mut appender = self.ledger.appender()?;
            if let Some((code, _)) = appender.txn.guard(&CPU_MATCHES, &key)? {
                return Ok((code, Outcome::Duplicate));
            }
            let today = now_ms / DAY_MS;
            let count = appender
                .txn
                .guard(&UPLOAD_DAYS, &player)?
                .filter(|(day, _)| *day == today)
                .map_or(0, |(_, count)| count);
            below(
                count as usize,
                self.settings.limits.uploads_per_day_per_player,
                ProblemCode::RateLimited,
                "uploads a day, in UTC",
            )
            .map_err(|problem| problem.retry_after((DAY_MS - now_ms % DAY_MS).div_ceil(1000)))?;
            // An upload's own code is ignored, or anyone could take a code that a friend is owed.
            let code = self.ledger.new_code(&mut appender.txn, &mut *self.rng())?;
            appender.seal(&mut played.chain(&self.ledger, code, Origin::Uploaded, seats)?)?;
            appender.txn.put(&CPU_MATCHES, &key, &(code, Origin::Uploaded));
            appender.txn.put(&UPLOAD_DAYS, &player, &(today, count + 1));
            appender.commit()?;
            Ok((code, Outcome::Imported))
        })?;
        self.settle()?;
        Ok(Uploaded { code, outcome, forever: self.player(player)?.forever })
    }

    pub(super) fn cpu_match_key(&self, player: PlayerId, played: &Played) -> Digest {
        self.secret
            .digest("cpu match", [player.to_string().into_bytes(), played.moves_bytes()].concat())
    }

    /// The player whom a uid or an id names, if the ledger knows them.
    fn named_player(&self, uid: &str) -> Result<Option<PlayerId>, Problem> {
        match uid.parse() {
            Ok(player) if self.db().get(&PROFILES, &player)?.is_some() => Ok(Some(player)),
            _ => Ok(self
                .db()
                .get(&SIGN_INS, &self.uid_key(uid))?
                .and_then(|sign_in| sign_in.current)),
        }
    }
}
