use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use indexset::BTreeSet;
use serde::{Deserialize, Serialize};
use sodtori_ledger::{PlayerId, TextError, excerpt};
use utoipa::ToSchema;

use super::{Row, Share};

/// What a leaderboard ranks by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Board {
    Goop,
    Steals,
    Wins,
}

impl Board {
    pub const ALL: [Board; 3] = [Board::Goop, Board::Steals, Board::Wins];

    pub fn score(self, share: &Share) -> u64 {
        match self {
            Board::Goop => share.goop,
            Board::Steals => share.steals,
            Board::Wins => share.wins,
        }
    }

    pub(super) fn place(self, player: PlayerId, row: &Row) -> Place {
        let score = Reverse(self.score(&row.total));
        Place { score, reached_at_ms: row.reached_at_ms[self as usize], player }
    }
}

sodtori_ledger::shown_as_in_json!(Board);

impl FromStr for Board {
    type Err = TextError;

    fn from_str(text: &str) -> Result<Board, TextError> {
        let known =
            Board::ALL.into_iter().find(|board| board.to_string().eq_ignore_ascii_case(text));
        known.ok_or_else(|| {
            TextError(format!("there is no board {}: use goop, steals or wins", excerpt(text)))
        })
    }
}

/// A row's sort key: the higher score, then who got there first, then the id. As text, it is a
/// page's cursor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    score: Reverse<u64>,
    reached_at_ms: u64,
    pub player: PlayerId,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.score.0, self.reached_at_ms, self.player)
    }
}

impl FromStr for Place {
    type Err = ();

    fn from_str(text: &str) -> Result<Place, ()> {
        let [score, reached, player] = text.splitn(3, '.').collect::<Vec<_>>()[..] else {
            return Err(());
        };
        Ok(Place {
            score: Reverse(score.parse().map_err(drop)?),
            reached_at_ms: reached.parse().map_err(drop)?,
            player: player.parse().map_err(drop)?,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ranked {
    /// Equal scores share a rank: 1, 2, 2, 4.
    pub rank: u64,
    pub place: Place,
    pub total: Share,
}

/// One scope's rows, in the order of each board.
#[derive(Default)]
pub(super) struct Ranking {
    rows: BTreeMap<PlayerId, Row>,
    orders: [BTreeSet<Place>; Board::ALL.len()],
}

impl Ranking {
    pub(super) fn of(mut rows: BTreeMap<PlayerId, Row>) -> Ranking {
        rows.retain(|_, row| !row.withdrawn);
        let orders = Board::ALL.map(|board| {
            let mut places =
                Vec::from_iter(rows.iter().map(|(&player, row)| board.place(player, row)));
            places.sort_unstable();
            // Inserts in order leave the tree's nodes half full, and a second pass nearly fills them.
            let pass = |is_first| {
                places.chunks(16).flat_map(move |some| {
                    let (first, second) = some.split_at(some.len().min(9));
                    if is_first { first } else { second }
                })
            };
            BTreeSet::from_iter(pass(true).chain(pass(false)).copied())
        });
        Ranking { rows, orders }
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn set(&mut self, player: PlayerId, row: Option<Row>) {
        let row = row.filter(|row| !row.withdrawn);
        let old = match row {
            Some(row) => self.rows.insert(player, row),
            None => self.rows.remove(&player),
        };
        for (board, order) in Board::ALL.into_iter().zip(&mut self.orders) {
            if let Some(old) = old {
                order.remove(&board.place(player, &old));
            }
            if let Some(row) = row {
                order.insert(board.place(player, &row));
            }
        }
    }

    pub(super) fn index_of(&self, board: Board, player: PlayerId) -> Option<usize> {
        Some(self.orders[board as usize].rank(&board.place(player, self.rows.get(&player)?)))
    }

    pub(super) fn rank_of(&self, board: Board, player: PlayerId) -> Option<u64> {
        Some(self.slice(board, self.index_of(board, player)?, 1).first()?.rank)
    }

    pub(super) fn index_after(&self, board: Board, place: Place) -> usize {
        let order = &self.orders[board as usize];
        order.rank(&place) + usize::from(order.contains(&place))
    }

    pub(super) fn slice(&self, board: Board, start: usize, limit: usize) -> Vec<Ranked> {
        let order = &self.orders[board as usize];
        let end = order.len().min(start.saturating_add(limit));
        let mut rows = Vec::<Ranked>::with_capacity(end.saturating_sub(start));
        for (&place, index) in order.range_idx(start.min(end)..end).zip(start..) {
            let rank = match rows.last() {
                None => {
                    order.rank(&Place { reached_at_ms: 0, player: PlayerId::MIN, ..place }) as u64
                        + 1
                }
                Some(above) if above.place.score == place.score => above.rank,
                Some(_) => index as u64 + 1,
            };
            rows.extend(self.rows.get(&place.player).map(|row| Ranked {
                rank,
                place,
                total: row.total,
            }));
        }
        rows
    }
}
