//! The history of who did what, and why.

use sodtori_ledger::store::{StoreError, Table, Txn, View};

use crate::Problem;
use crate::service::Service;
use crate::wire::{Deed, DeedKind, NameReset, Page, Paging};

const DEEDS: Table<u64, Deed> = Table::new(0x3e, "moderation history");
/// (match, deed)
const DEEDS_BY_MATCH: Table<(u64, u64), ()> = Table::new(0x3f, "rulings by match");

pub(in crate::service) fn write(
    txn: &mut Txn<'_>,
    sealed: Option<u64>,
    deed: &Deed,
) -> Result<(), StoreError> {
    let number = txn.first(DEEDS.all().reversed())?.map_or(0, |(last, _)| last + 1);
    txn.insert(&DEEDS, &number, deed);
    if let Some(sealed) = sealed {
        txn.put(&DEEDS_BY_MATCH, &(sealed, number), &());
    }
    Ok(())
}

impl Service {
    pub(in crate::service) fn deed(&self, by: &str, action: DeedKind, reason: String) -> Deed {
        Deed {
            at: self.now_ms(),
            by: by.to_owned(),
            action,
            reason,
            code: None,
            at_fault: Vec::new(),
            player: None,
        }
    }

    /// Newest first.
    pub(crate) fn deeds(&self, paging: &Paging) -> Result<Page<Deed>, Problem> {
        let (limit, cursor) = (paging.limit()?, paging.cursor(|cursor| cursor.parse().ok())?);
        let rows = self.db().page(DEEDS.all().reversed().resume(cursor.as_ref()), limit)?;
        let next =
            rows.last().filter(|(number, _)| *number > 0).map(|(number, _)| number.to_string());
        Ok(Page { rows: rows.into_iter().map(|(_, deed)| deed).collect(), next })
    }

    /// Oldest first.
    pub(super) fn rulings_on(&self, sealed: u64) -> Result<Vec<Deed>, Problem> {
        let deed = |number| self.db().get(&DEEDS, &number)?.ok_or_else(|| DEEDS.damaged(&number));
        Ok(self
            .db()
            .scan(DEEDS_BY_MATCH.under(&sealed))
            .map(|row| deed(row?.0.1))
            .collect::<Result<_, _>>()?)
    }

    /// The old name is not kept, not even here.
    pub(crate) fn reset_name(&self, by: &str, reset: &NameReset) -> Result<Deed, Problem> {
        let player = self.find_player(&reset.player)?;
        let deed = Deed {
            player: Some(player),
            ..self.deed(by, DeedKind::ResetName, super::reason(&reset.reason)?)
        };
        self.set_name(player, None, |txn| write(txn, None, &deed))?;
        Ok(deed)
    }
}
