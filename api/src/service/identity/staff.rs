use crate::service::Service;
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
        if token.is_some_and(|token| self.is_operator_token(token)) {
            return Ok(());
        }
        Err(ProblemCode::Unauthorized
            .because("this route needs an admin token: send `Authorization: Bearer TOKEN`"))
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
}
