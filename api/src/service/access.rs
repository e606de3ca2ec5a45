use super::Service;
use crate::{Problem, ProblemCode};

/// What a token for the admin routes allows. An operator may do all that a moderator may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

impl Service {
    pub(crate) fn authorize(&self, token: Option<&str>, _needed: Role) -> Result<(), Problem> {
        // Hashes compare in constant time.
        let given = token.map(|token| blake3::hash(token.as_bytes()));
        let known = [Some(&self.operator_token), self.settings.admin_token.as_ref()];
        if known.into_iter().flatten().any(|known| Some(blake3::hash(known.as_bytes())) == given) {
            return Ok(());
        }
        Err(ProblemCode::Unauthorized
            .because("this route needs an admin token: send `Authorization: Bearer TOKEN`"))
    }
}
