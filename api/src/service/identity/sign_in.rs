use std::net::IpAddr;

use sodtori_auditor::honesty::{Mark, Marks};
use sodtori_ledger::PlayerId;
use sodtori_ledger::store::{Table, View};

use super::firebase::Claims;
use super::names;
use super::players::{PROFILES, Profile, SIGN_INS};
use super::secrets::{Digest, new_token};
use crate::service::{Service, retry};
use crate::wire::{Guest, NewGuest};
use crate::{Problem, ProblemCode};

/// By a keyed hash of the token, which is never stored.
pub(super) const GUEST_TOKENS: Table<Digest, PlayerId> = Table::new(0x37, "guest tokens");

/// What a request says about its sender.
#[derive(Clone)]
pub struct Visit {
    pub token: Option<String>,
    pub device: Option<String>,
    /// For IPv6, the /64 that it is in.
    pub address: IpAddr,
}

/// A player who is signed in.
#[derive(Clone, Copy, Debug)]
pub struct Caller {
    pub player: PlayerId,
    pub(in crate::service) marks: Marks,
}

impl Caller {
    pub(in crate::service) fn address(&self) -> Mark {
        self.marks.network.unwrap_or_default()
    }
}

impl Service {
    pub fn new_guest(&self, visit: &Visit, guest: &NewGuest) -> Result<Guest, Problem> {
        if !self.settings.guests_on() {
            return Err(ProblemCode::GuestsOff
                .because("this server has no guests: sign in with a Firebase ID token"));
        }
        let name = guest.name.as_deref().map(names::checked).transpose()?;
        self.limits.sign_ups.admit(&visit.address)?;
        let token = new_token("guest", &mut *self.rng());
        let digest = self.secret.digest("token", &token);
        let profile = Profile { token: Some(digest), ..Profile::default() };
        let mut txn = self.db().txn();
        let player = self.new_player(&mut txn, &profile);
        profile.put_named(&mut txn, player, name);
        txn.insert(&GUEST_TOKENS, &digest, &player);
        txn.commit()?;
        Ok(Guest { player, name: self.name_of(player)?, token })
    }

    pub fn caller(&self, visit: &Visit) -> Result<Caller, Problem> {
        let unknown = |why| ProblemCode::Unauthorized.because(why);
        let token = visit
            .token
            .as_deref()
            .ok_or_else(|| unknown("sign in first, and send `Authorization: Bearer TOKEN`"))?;
        let player = match &self.firebase {
            Some(firebase) if token.contains('.') => {
                self.signed_in(&firebase.verify(token, self.now_ms())?, visit)?
            }
            _ => {
                let guest = self.db().get(&GUEST_TOKENS, &self.secret.digest("token", token))?;
                guest
                    .filter(|_| self.settings.guests_on())
                    .ok_or_else(|| unknown("the token is not a player's here: sign in again"))?
            }
        };
        self.limits.player_requests.admit(&player)?;
        let device = self.secret.mark("device", visit.device.as_deref());
        let network = self.secret.mark("network", Some(&visit.address.to_string()));
        Ok(Caller { player, marks: Marks { device, network } })
    }

    /// Whether `caller` cannot block. A Firebase token may need keys fetched, or a player enrolled.
    pub(crate) fn knows_at_a_glance(&self, visit: &Visit) -> bool {
        self.reads_are_quick() && visit.token.as_ref().is_none_or(|token| !token.contains('.'))
    }

    /// For routes that work without a token. One that is sent must still be good.
    pub(crate) fn viewer(&self, visit: &Visit) -> Result<Option<Caller>, Problem> {
        match visit.token.as_deref() {
            Some(token) if self.staff(token)?.is_none() => self.caller(visit).map(Some),
            _ => Ok(None),
        }
    }

    /// The uid's player, enrolled on first sight.
    fn signed_in(&self, claims: &Claims, visit: &Visit) -> Result<PlayerId, Problem> {
        retry(|| {
            let mut txn = self.db().txn();
            let sign_in = txn.guard(&SIGN_INS, &self.uid_key(&claims.sub))?.unwrap_or_default();
            if let Some(player) = sign_in.current {
                return Ok(player);
            }
            // Or a request that was in flight would bring the sign-in id straight back.
            if sign_in
                .erased
                .last()
                .is_some_and(|(_, erased_at_ms)| claims.iat <= erased_at_ms / 1000)
            {
                return Err(ProblemCode::Unauthorized
                    .because("this account was erased: sign in again to start a new one"));
            }
            self.limits.sign_ups.admit(&visit.address)?;
            let player = self.enrol(&mut txn, &claims.sub, sign_in);
            let name = claims.name.as_deref().map(names::tidy).filter(|name| !name.is_empty());
            txn.get(&PROFILES, &player)?.unwrap_or_default().put_named(&mut txn, player, name);
            txn.commit()?;
            Ok(player)
        })
    }
}
