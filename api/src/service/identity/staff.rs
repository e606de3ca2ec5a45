//! Tokens for the admin routes.

use serde::{Deserialize, Serialize};
use sodtori_ledger::excerpt;
use sodtori_ledger::store::{Table, View};
use utoipa::ToSchema;

use super::secrets::{Digest, new_token};
use crate::service::{Service, retry};
use crate::wire::{NewToken, StaffToken};
use crate::{Problem, ProblemCode};

/// A revoked token keeps its row, so that a name in the history means one holder for ever.
const TOKENS: Table<String, Issued> = Table::new(0x3c, "staff tokens");
const TOKEN_NAMES: Table<Digest, String> = Table::new(0x3d, "staff tokens by hash");

/// The name that deeds get when done with the data directory's own token, or the one in the settings.
const OPERATOR: &str = "operator";

/// An operator may do all that a moderator may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Moderator,
    Operator,
}

/// Who is reading. Only staff see evidence, open cases and ids from an export.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Public,
    Staff,
}

#[derive(Serialize, Deserialize)]
struct Issued {
    role: Role,
    created_at_ms: u64,
    revoked_at_ms: Option<u64>,
}

impl Issued {
    fn shown(&self, name: String) -> StaffToken {
        StaffToken {
            name,
            role: self.role,
            created_at: self.created_at_ms,
            revoked_at: self.revoked_at_ms,
            token: None,
        }
    }
}

impl Service {
    /// The name of the token's holder, if they have at least the role `needed`.
    pub(crate) fn authorize(&self, token: Option<&str>, needed: Role) -> Result<String, Problem> {
        match token.map(|token| self.staff(token)).transpose()?.flatten() {
            Some((name, role)) if role >= needed => Ok(name),
            Some(_) => Err(ProblemCode::Forbidden
                .because("this needs an operator's token, and yours is a moderator's")),
            None => Err(ProblemCode::Unauthorized
                .because("this route needs an admin token: send `Authorization: Bearer TOKEN`")),
        }
    }

    pub(super) fn staff(&self, token: &str) -> Result<Option<(String, Role)>, Problem> {
        if self.is_operator_token(token) {
            return Ok(Some((OPERATOR.into(), Role::Operator)));
        }
        let Some(name) = self.db().get(&TOKEN_NAMES, &self.secret.digest("token", token))? else {
            return Ok(None);
        };
        Ok(self
            .db()
            .get(&TOKENS, &name)?
            .filter(|issued| issued.revoked_at_ms.is_none())
            .map(|issued| (name, issued.role)))
    }

    /// This process's own token, or the one in the settings.
    pub(crate) fn is_operator_token(&self, token: &str) -> bool {
        // Hashes compare in constant time.
        let (given, known) = (
            blake3::hash(token.as_bytes()),
            [Some(&self.operator_token), self.settings.admin_token.as_ref()],
        );
        known.into_iter().flatten().any(|known| blake3::hash(known.as_bytes()) == given)
    }

    pub(crate) fn create_token(&self, new: &NewToken) -> Result<StaffToken, Problem> {
        let name = new.name.to_ascii_lowercase();
        NewToken::check_name(&name).map_err(|why| ProblemCode::BadRequest.because(why))?;
        retry(|| {
            let mut txn = self.db().txn();
            if name == OPERATOR || txn.guard(&TOKENS, &name)?.is_some() {
                return Err(ProblemCode::NameTaken
                    .because(format!("the name {name} is taken, or once was: choose another")));
            }
            let token = new_token("staff", &mut *self.rng());
            let issued =
                Issued { role: new.role, created_at_ms: self.now_ms(), revoked_at_ms: None };
            txn.put(&TOKENS, &name, &issued);
            txn.put(&TOKEN_NAMES, &self.secret.digest("token", &token), &name);
            txn.commit()?;
            Ok(StaffToken { token: Some(token), ..issued.shown(name.clone()) })
        })
    }

    pub(crate) fn tokens(&self) -> Result<Vec<StaffToken>, Problem> {
        self.db()
            .scan(TOKENS.all())
            .map(|row| Ok(row.map(|(name, issued)| issued.shown(name))?))
            .collect()
    }

    pub(crate) fn revoke_token(&self, name: &str) -> Result<StaffToken, Problem> {
        let (name, mut txn) = (name.to_ascii_lowercase(), self.db().txn());
        let unknown =
            || ProblemCode::NoSuchToken.because(format!("no token is named {}", excerpt(&name)));
        let mut issued = txn.get(&TOKENS, &name)?.ok_or_else(unknown)?;
        issued.revoked_at_ms.get_or_insert(self.now_ms());
        txn.put(&TOKENS, &name, &issued);
        txn.commit()?;
        Ok(issued.shown(name))
    }
}
