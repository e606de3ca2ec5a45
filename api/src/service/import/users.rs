//! The `users/{uid}` collection: names, and the totals that players saw before the ledger.

use serde_json::Value;
use sodtori_auditor::standings::HISTORY;
use sodtori_engine::Side;
use sodtori_ledger::journal::Appender;
use sodtori_ledger::store::{Table, View};
use sodtori_ledger::{Origin, PlayerId};

use super::values::{field, shown, text, whole};
use crate::service::identity::names;
use crate::service::identity::players::SIGN_INS;
use crate::service::{Audience, Service, retry};
use crate::wire::{Imported, ImportedUser, MAX_IMPORT_BATCH, Outcome, Totals, UserBatch};
use crate::{Problem, ProblemCode};

/// Those who have had their one opening balance.
const OPENED: Table<PlayerId, ()> = Table::new(0x3b, "opening balances");

const LARGEST_TOTAL: i64 = 1_000_000_000_000;

struct User {
    uid: String,
    name: Option<String>,
    claimed: Totals,
}

fn read(document: &Value) -> Result<User, Imported> {
    let uid = field(document, "uid").or(field(document, "id")).and_then(text);
    let refused = |why: String| Imported::left_out(uid.clone(), Outcome::Refused, why);
    let total = |name: &str| {
        let read = |value| {
            whole(value).filter(|total| (0..=LARGEST_TOTAL).contains(total)).map(i64::unsigned_abs)
        };
        let bad = |value| {
            refused(format!(
                "{name} must be a whole number from 0 to 10^12, and is {}",
                shown(value)
            ))
        };
        field(document, name).map(|value| read(value).ok_or_else(|| bad(value))).transpose()
    };
    Ok(User {
        claimed: Totals { goop: total("goop")?, wins: total("wins")?, losses: total("losses")? },
        name: field(document, "displayName")
            .and_then(text)
            .map(|name| names::tidy(&name))
            .filter(|name| !name.is_empty()),
        uid: uid
            .clone()
            .filter(|uid| uid.chars().count() <= 128)
            .ok_or_else(|| refused("it needs a uid of 1 to 128 characters".into()))?,
    })
}

impl Service {
    /// Import the matches first: what they do not account for becomes the opening balance.
    pub fn import_users(&self, batch: &UserBatch) -> Result<Vec<ImportedUser>, Problem> {
        if batch.users.len() > MAX_IMPORT_BATCH {
            return Err(ProblemCode::TooLarge
                .because(format!("a batch has at most {MAX_IMPORT_BATCH} users")));
        }
        self.settle()?;
        let mut users = Vec::new();
        for document in &batch.users {
            users.push(match read(&serde_json::from_str(document.get()).unwrap_or_default()) {
                Ok(user) => Ok((self.imported_totals(&user.uid)?, user)),
                Err(refusal) => Err(refusal),
            });
        }
        let results = retry(|| {
            let mut appender = self.ledger.appender()?;
            let results = users.iter().map(|user| match user {
                Ok((ledger, user)) => self.take_user(&mut appender, user, *ledger),
                Err(refusal) => Ok(refusal.clone().into()),
            });
            let results = results.collect::<Result<Vec<_>, _>>()?;
            if !batch.dry_run {
                appender.commit()?;
            }
            Ok(results)
        })?;
        self.settle()?;
        Ok(results)
    }

    fn take_user(
        &self,
        appender: &mut Appender<'_>,
        user: &User,
        ledger: Totals,
    ) -> Result<ImportedUser, Problem> {
        let left_out =
            |outcome, why: &str| Imported::left_out(Some(user.uid.clone()), outcome, why.into());
        if appender
            .txn
            .guard(&SIGN_INS, &self.uid_key(&user.uid))?
            .is_some_and(|sign_in| !sign_in.erased.is_empty())
        {
            return Ok(left_out(Outcome::Duplicate, "the player erased this account").into());
        }
        let player = self.imported_player(
            &mut appender.txn,
            &user.uid,
            user.name.as_deref(),
            self.now_ms(),
        )?;
        let claimed = user.claimed;
        let pairs = [
            (claimed.goop, ledger.goop),
            (claimed.wins, ledger.wins),
            (claimed.losses, ledger.losses),
        ];
        let differs = pairs.iter().any(|(claimed, ledger)| claimed.is_some() && claimed != ledger);
        let mut opening = claimed.goop.unwrap_or(0).saturating_sub(ledger.goop.unwrap_or(0));
        let mut result = Imported { reason: None, ..left_out(Outcome::Imported, "") };
        if appender.txn.guard(&OPENED, &player)?.is_some() {
            (result, opening) =
                (left_out(Outcome::Duplicate, "the player has had their one opening balance"), 0);
        } else if opening > 0 {
            appender.txn.put(&OPENED, &player, &());
            appender.open_balance(player, opening);
        }
        Ok(ImportedUser { result, player: Some(player), claimed, ledger, differs, opening })
    }

    /// Play since the move is left out: it comes on top of the old number.
    fn imported_totals(&self, uid: &str) -> Result<Totals, Problem> {
        let (mut goop, mut wins, mut losses) = (0, 0, 0);
        if let Some(player) =
            self.db().get(&SIGN_INS, &self.uid_key(uid))?.and_then(|sign_in| sign_in.current)
        {
            for key in self.db().scan(HISTORY.under(&player)) {
                let row = self.match_row(key?.0.2, Audience::Public)?;
                for side in Side::BOTH {
                    if row.origin == Origin::Imported && row.players[side] == player.into() {
                        goop += row.forever[side];
                        wins += row.standings[side].wins;
                        losses += row.standings[side].losses;
                    }
                }
            }
        }
        Ok(Totals { goop: Some(goop), wins: Some(wins), losses: Some(losses) })
    }
}
