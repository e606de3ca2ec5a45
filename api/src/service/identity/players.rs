//! Who is behind a player's id. All of this lives outside the chain.

use serde::{Deserialize, Serialize};
use sodtori_engine::Sides;
use sodtori_ledger::store::{Table, Txn, View};
use sodtori_ledger::{PlayerId, Seat, excerpt};

use super::names;
use super::secrets::Digest;
use crate::service::Service;
use crate::{Problem, ProblemCode};

pub(in crate::service) const PROFILES: Table<PlayerId, Profile> = Table::new(0x31, "players");
/// By a keyed hash of the uid.
pub(in crate::service) const SIGN_INS: Table<Digest, SignIn> = Table::new(0x32, "sign-in ids");
const BY_NAME: Table<(String, PlayerId), ()> = Table::new(0x33, "players by name");

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::service) struct Profile {
    pub name: Option<String>,
    /// An imported match renames its player only if it ended after this.
    pub named_at_ms: u64,
    pub uid: Option<String>,
    /// A guest's token, hashed.
    pub token: Option<Digest>,
    pub erased: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::service) struct SignIn {
    pub current: Option<PlayerId>,
    /// Accounts that this uid has erased, and when. Their old matches stay theirs.
    pub erased: Vec<(PlayerId, u64)>,
}

impl Profile {
    pub(in crate::service) fn shown_name(&self, player: PlayerId) -> String {
        match &self.name {
            Some(name) => name.clone(),
            None if self.erased => "Former player".to_owned(),
            None => format!("Potuh {}", &player.to_string()[1..7]),
        }
    }

    /// Stores the profile with this name.
    pub(in crate::service) fn put_named(
        mut self,
        txn: &mut Txn<'_>,
        player: PlayerId,
        name: Option<String>,
    ) {
        if name != self.name {
            if let Some(old) = &self.name {
                txn.delete(&BY_NAME, &(names::folded(old), player));
            }
            if let Some(new) = &name {
                txn.put(&BY_NAME, &(names::folded(new), player), &());
            }
            self.name = name;
        }
        txn.put(&PROFILES, &player, &self);
    }
}

pub(in crate::service) fn no_player(text: &str) -> Problem {
    ProblemCode::NoSuchPlayer
        .because(format!("there is no player {}: check the spelling", excerpt(text)))
}

impl Service {
    pub(in crate::service) fn name_of(&self, player: PlayerId) -> Result<String, Problem> {
        Ok(self.db().get(&PROFILES, &player)?.unwrap_or_default().shown_name(player))
    }

    pub(in crate::service) fn name_of_each(
        &self,
        players: &[PlayerId],
    ) -> Result<Vec<String>, Problem> {
        let profiles = self.db().get_each(&PROFILES, players)?.into_iter().zip(players);
        Ok(profiles
            .map(|(profile, &player)| profile.unwrap_or_default().shown_name(player))
            .collect())
    }

    pub(in crate::service) fn names_of(
        &self,
        players: Sides<Seat>,
    ) -> Result<Sides<String>, Problem> {
        Sides::try_from_fn(|side| {
            players[side].player().map_or(Ok("CPU".into()), |player| self.name_of(player))
        })
    }

    pub(in crate::service) fn uid_key(&self, uid: &str) -> Digest {
        self.secret.digest("uid", uid)
    }

    pub(in crate::service) fn new_player(&self, txn: &mut Txn<'_>, profile: &Profile) -> PlayerId {
        let player = PlayerId::random(&mut *self.rng());
        txn.insert(&PROFILES, &player, profile);
        player
    }

    /// Gives `uid` a new account.
    pub(in crate::service) fn enrol(
        &self,
        txn: &mut Txn<'_>,
        uid: &str,
        sign_in: SignIn,
    ) -> PlayerId {
        let player =
            self.new_player(txn, &Profile { uid: Some(uid.to_owned()), ..Profile::default() });
        txn.put(&SIGN_INS, &self.uid_key(uid), &SignIn { current: Some(player), ..sign_in });
        player
    }

    /// The player whom an export means by `uid` at that time, enrolled and named if need be.
    /// An erased account gets neither a name nor a successor this way.
    pub(in crate::service) fn imported_player(
        &self,
        txn: &mut Txn<'_>,
        uid: &str,
        name: Option<&str>,
        at_ms: u64,
    ) -> Result<PlayerId, Problem> {
        let sign_in = txn.guard(&SIGN_INS, &self.uid_key(uid))?.unwrap_or_default();
        let then = sign_in.erased.iter().find(|(_, erased_at_ms)| at_ms <= *erased_at_ms);
        let known = then
            .map(|then| then.0)
            .or(sign_in.current)
            .or(sign_in.erased.last().map(|last| last.0));
        let player = known.unwrap_or_else(|| self.enrol(txn, uid, sign_in));
        let profile = txn.guard(&PROFILES, &player)?.unwrap_or_default();
        if name.is_some() && !profile.erased && at_ms >= profile.named_at_ms {
            Profile { named_at_ms: at_ms, ..profile }.put_named(
                txn,
                player,
                name.map(str::to_owned),
            );
        }
        Ok(player)
    }

    /// A player by their id, as the public names them.
    pub(crate) fn known_player(&self, text: &str) -> Result<PlayerId, Problem> {
        let player = text.trim().to_ascii_lowercase().parse().map_err(|_| no_player(text))?;
        self.db().get(&PROFILES, &player)?.map(|_| player).ok_or_else(|| no_player(text))
    }

    /// A player by id, uid or name, as staff name them.
    pub(crate) fn find_player(&self, text: &str) -> Result<PlayerId, Problem> {
        const LISTED: usize = 20;
        match self.known_player(text) {
            Err(problem) if problem.code == ProblemCode::NoSuchPlayer => {}
            found => return found,
        }
        if let Some(player) =
            self.db().get(&SIGN_INS, &self.uid_key(text.trim()))?.and_then(|uid| uid.current)
        {
            return Ok(player);
        }
        let alike = self.db().page(BY_NAME.under(&names::folded(text)), LISTED)?;
        let alike: Vec<_> = alike.into_iter().map(|((_, player), ())| player).collect();
        let mut exact = alike.clone();
        exact.retain(|&player| self.name_of(player) == Ok(names::normal(text)));
        match (&alike[..], &exact[..]) {
            ([], _) => Err(no_player(text)),
            ([only], _) => Ok(*only),
            (_, [only]) if alike.len() < LISTED => Ok(*only),
            _ => {
                let ids: Vec<_> = alike.iter().map(PlayerId::to_string).collect();
                let detail = format!(
                    "several players are named {}: use an id, such as {}",
                    excerpt(text),
                    ids.join(", ")
                );
                Err(ProblemCode::AmbiguousPlayer.because(detail))
            }
        }
    }
}
