//! A player's own account: reading, renaming and erasing it.

use sodtori_auditor::honesty::ranked_play_left;
use sodtori_ledger::PlayerId;
use sodtori_ledger::store::{StoreError, Txn};

use super::players::{PROFILES, Profile, SIGN_INS};
use super::sign_in::GUEST_TOKENS;
use super::{Caller, names};
use crate::service::{Service, retry};
use crate::wire::{Me, Phase};
use crate::{Problem, ProblemCode};

fn living_profile(txn: &mut Txn<'_>, player: PlayerId) -> Result<Profile, Problem> {
    let profile = txn.guard(&PROFILES, &player)?.filter(|profile| !profile.erased);
    profile.ok_or_else(|| ProblemCode::NoSuchPlayer.because("this account was erased"))
}

impl Service {
    pub fn me(&self, caller: &Caller) -> Result<Me, Problem> {
        let mut open_matches = Vec::new();
        for code in self.open_codes(caller.player)? {
            match self.match_state(code, Some(caller)) {
                Ok(state) if matches!(state.state, Phase::Waiting | Phase::Live) => {
                    open_matches.push(state)
                }
                Err(problem) if problem.code != ProblemCode::NoSuchMatch => return Err(problem),
                _ => {}
            }
        }
        let ranked_play_left =
            ranked_play_left(self.db(), &self.settings.honesty, caller.player, self.now_ms())?;
        Ok(Me {
            profile: self.player(caller.player)?,
            open_matches,
            ranked_play_left,
            prizes: self.prizes(caller.player)?,
        })
    }

    pub fn rename(&self, player: PlayerId, name: &str) -> Result<(), Problem> {
        self.set_name(player, Some(names::checked(name)?), |_| Ok(()))
    }

    /// No import overrides a name that was set here.
    pub(in crate::service) fn set_name(
        &self,
        player: PlayerId,
        name: Option<String>,
        also: impl Fn(&mut Txn<'_>) -> Result<(), StoreError>,
    ) -> Result<(), Problem> {
        retry(|| {
            let mut txn = self.db().txn();
            let profile = living_profile(&mut txn, player)?;
            Profile { named_at_ms: u64::MAX, ..profile }.put_named(&mut txn, player, name.clone());
            also(&mut txn)?;
            Ok(txn.commit()?)
        })
    }

    /// Leaves the queue and every open match, then removes the name and the means of signing in.
    /// Matches hold only the opaque id, so they still verify.
    pub fn erase(&self, caller: &Caller) -> Result<(), Problem> {
        let player = caller.player;
        self.leave_queue(caller)?;
        for code in self.open_codes(player)? {
            self.walk_away(caller, code)?;
        }
        retry(|| {
            let mut appender = self.ledger.appender()?;
            let txn = &mut appender.txn;
            let profile = living_profile(txn, player)?;
            if let Some(token) = &profile.token {
                txn.delete(&GUEST_TOKENS, token);
            }
            if let Some(key) = profile.uid.as_deref().map(|uid| self.uid_key(uid)) {
                let mut sign_in = txn.guard(&SIGN_INS, &key)?.unwrap_or_default();
                sign_in.current = None;
                sign_in.erased.push((player, self.now_ms()));
                txn.put(&SIGN_INS, &key, &sign_in);
            }
            Profile { name: profile.name, erased: true, ..Profile::default() }
                .put_named(txn, player, None);
            appender.withdraw(player);
            Ok(appender.commit()?)
        })?;
        self.settle()
    }
}
