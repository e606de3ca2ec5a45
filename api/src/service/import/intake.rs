//! Writing checked matches, each at most once.

use std::collections::{HashMap, VecDeque};

use rayon::prelude::*;
use sodtori_auditor::Calendar;
use sodtori_auditor::honesty::{Marks, WITNESSES, Witness};
use sodtori_engine::Sides;
use sodtori_ledger::journal::Appender;
use sodtori_ledger::store::{Table, Txn, View};
use sodtori_ledger::{Code, Mode, Origin, Seat};

use super::draft::{Draft, id_of};
use super::moves;
use super::played::{Moment, Played};
use super::uploads::CPU_MATCHES;
use crate::service::identity::secrets::Digest;
use crate::service::{Service, retry};
use crate::wire::{ImportBatch, ImportItem, Imported, MAX_IMPORT_BATCH, MAX_MATCH_BYTES, Outcome};
use crate::{Problem, ProblemCode};

/// By the hash of an id: the match, and the hash of its play.
const BY_ID: Table<Digest, (Code, Digest)> = Table::new(0x34, "imports by id");
/// By the hash of players, moves and times.
const BY_CONTENT: Table<Digest, Code> = Table::new(0x35, "imports by content");
pub(in crate::service) const IMPORT_IDS_BY_MATCH: Table<u64, String> =
    Table::new(0x36, "import ids");

/// What the latest few dry runs would have written.
#[derive(Default)]
pub(in crate::service) struct DryRuns(VecDeque<(u32, Rehearsed)>);

/// The play of each id and each content seen. The two kinds of hash have their own domains.
type Rehearsed = HashMap<Digest, Digest>;

struct Checked {
    id: String,
    played: Played,
    id_hash: Digest,
    play_hash: Digest,
    content_hash: Digest,
}

impl Service {
    /// Takes the batch in one commit. Unless more follow, it returns once statuses and standings
    /// include it.
    pub fn import(&self, batch: &ImportBatch) -> Result<Vec<Imported>, Problem> {
        if batch.matches.len() > MAX_IMPORT_BATCH {
            return Err(ProblemCode::TooLarge
                .because(format!("a batch has at most {MAX_IMPORT_BATCH} matches")));
        }
        let checked: Vec<_> =
            batch.matches.par_iter().map(|item| self.check_import(item)).collect();
        // The followers are never more than a batch behind.
        self.settle()?;
        if let Some(run) = batch.dry_run {
            return self.rehearse(run, checked);
        }
        let results = retry(|| {
            let mut appender = self.ledger.appender()?;
            let calendar = self.calendar_now()?;
            let take = |checked: &Result<Checked, Imported>| match checked {
                Ok(checked) => self.take(&mut appender, &calendar, checked),
                Err(left_out) => Ok(left_out.clone()),
            };
            let results = checked.iter().map(take).collect::<Result<Vec<_>, _>>()?;
            appender.commit()?;
            Ok(results)
        })?;
        for result in &results {
            self.metrics.imports.with_label_values(&[result.outcome.to_string()]).inc();
        }
        if !batch.more {
            self.settle()?;
        }
        Ok(results)
    }

    fn check_import(&self, item: &ImportItem) -> Result<Checked, Imported> {
        let refused = |id, why| Imported::left_out(id, Outcome::Refused, why);
        if item.document.get().len() > MAX_MATCH_BYTES {
            return Err(refused(None, "it is over 4 MiB, the limit for one match".into()));
        }
        let (document, moves) =
            moves::split(item.document.get()).map_err(|error| refused(None, error.to_string()))?;
        let id = id_of(&document);
        let draft = Draft::read_with(&document, moves).map_err(|why| refused(id.clone(), why))?;
        let moment =
            Moment { exported_at_ms: item.exported_at, now_ms: self.now_ms(), slack_ms: 0 };
        let played = Played::check(draft, moment)
            .map_err(|(outcome, why)| Imported::left_out(id.clone(), outcome, why))?;
        let id = id.ok_or_else(|| refused(None, "it needs an id of at most 1,500 bytes".into()))?;
        let moves = [played.players_bytes(), played.moves_bytes()].concat();
        Ok(Checked {
            id_hash: self.secret.digest("import id", &id),
            play_hash: self
                .secret
                .digest("import play", [&moves[..], &played.result_bytes()].concat()),
            content_hash: self
                .secret
                .digest("import content", [moves, played.times_bytes()].concat()),
            id,
            played,
        })
    }

    fn take(
        &self,
        appender: &mut Appender<'_>,
        calendar: &Calendar,
        checked: &Checked,
    ) -> Result<Imported, Problem> {
        if let Some(known) = checked.known(&appender.txn, calendar, &Rehearsed::new())? {
            return Ok(known);
        }
        let Played { draft, ended_at_ms, .. } = &checked.played;
        let (txn, mut result) = (&mut appender.txn, checked.imported());
        let code = self.code_for(txn, draft.code, &mut result.warnings)?;
        let players = Sides::try_from_fn(|side| match &draft.players[side].uid {
            Some(uid) => self
                .imported_player(txn, uid, draft.players[side].name.as_deref(), *ended_at_ms)
                .map(Seat::from),
            None => Ok(Seat::CPU),
        })?;
        let human =
            players.green.player().or(players.red.player()).filter(|_| draft.mode == Mode::Cpu);
        if let Some(key) = human.map(|player| self.cpu_match_key(player, &checked.played)) {
            if let Some((code, Origin::Uploaded)) = txn.guard(&CPU_MATCHES, &key)? {
                let why = "its player has uploaded it".into();
                return Ok(Imported {
                    code: Some(code),
                    ..Imported::left_out(result.id, Outcome::Duplicate, why)
                });
            }
            txn.put(&CPU_MATCHES, &key, &(code, Origin::Imported));
        }
        let sealed = appender.seal(&mut checked.played.chain(
            &self.ledger,
            code,
            Origin::Imported,
            players,
        )?)?;
        let marks = Sides::from_fn(|side| Marks {
            device: self.secret.mark("device", draft.players[side].device.as_deref()),
            network: self.secret.mark("network", draft.players[side].network.as_deref()),
        });
        if marks != Sides::default() {
            appender.txn.put(&WITNESSES, &sealed, &Witness { marks, noted_at_ms: self.now_ms() });
        }
        appender.txn.insert(&BY_ID, &checked.id_hash, &(code, checked.play_hash));
        appender.txn.insert(&BY_CONTENT, &checked.content_hash, &code);
        appender.txn.put(&IMPORT_IDS_BY_MATCH, &sealed, &checked.id);
        Ok(Imported { code: Some(code), ..result })
    }

    /// A match keeps its own code if that is free.
    fn code_for(
        &self,
        txn: &mut Txn<'_>,
        own: Option<Code>,
        warnings: &mut Vec<String>,
    ) -> Result<Code, Problem> {
        if let Some(own) = own {
            if self.ledger.claim(txn, own)? {
                return Ok(own);
            }
            warnings.push(format!("its code {own} is taken, so it gets a new one"));
        }
        Ok(self.ledger.new_code(txn, &mut *self.rng())?)
    }

    fn rehearse(
        &self,
        run: u32,
        checked: Vec<Result<Checked, Imported>>,
    ) -> Result<Vec<Imported>, Problem> {
        const KEPT_RUNS: usize = 4;
        let calendar = self.calendar_now()?;
        let runs = &mut self.dry_runs.lock().0;
        let earlier =
            runs.iter().position(|(kept, _)| *kept == run).and_then(|index| runs.remove(index));
        let mut rehearsed = earlier.unwrap_or_default().1;
        let mut results = Vec::with_capacity(checked.len());
        for checked in checked {
            results.push(match checked {
                Err(left_out) => left_out,
                Ok(checked) => {
                    checked.known(self.db(), &calendar, &rehearsed)?.unwrap_or_else(|| {
                        rehearsed.extend(
                            [checked.id_hash, checked.content_hash]
                                .map(|hash| (hash, checked.play_hash)),
                        );
                        checked.imported()
                    })
                }
            });
        }
        runs.push_front((run, rehearsed));
        runs.truncate(KEPT_RUNS);
        Ok(results)
    }
}

impl Checked {
    fn imported(&self) -> Imported {
        let warnings = self.played.draft.warnings.clone();
        Imported {
            id: Some(self.id.clone()),
            outcome: Outcome::Imported,
            code: None,
            reason: None,
            warnings,
        }
    }

    /// The outcome, if the ledger has met this id or this match before, or its season is closed.
    fn known(
        &self,
        view: &impl View,
        calendar: &Calendar,
        rehearsed: &Rehearsed,
    ) -> Result<Option<Imported>, Problem> {
        let (code, play_hash) = view.get(&BY_ID, &self.id_hash)?.unzip();
        let (outcome, code, why) = match play_hash.as_ref().or(rehearsed.get(&self.id_hash)) {
            Some(play_hash) if *play_hash == self.play_hash => {
                (Outcome::Duplicate, code, "it was imported before".into())
            }
            Some(_) => {
                let known_as = code.map(|code| format!(" (as {code})")).unwrap_or_default();
                (
                    Outcome::Refused,
                    None,
                    format!("its id was imported before{known_as} with other play"),
                )
            }
            None => match view.get(&BY_CONTENT, &self.content_hash)? {
                None if !rehearsed.contains_key(&self.content_hash) => {
                    let season = calendar.season_at(self.played.ended_at_ms);
                    let Some(_) = calendar.certificate(season) else { return Ok(None) };
                    (
                        Outcome::Refused,
                        None,
                        format!("it ended in season {season}, which is closed"),
                    )
                }
                code => (
                    Outcome::Duplicate,
                    code,
                    "the same players, moves and times came under another id".into(),
                ),
            },
        };
        Ok(Some(Imported { code, ..Imported::left_out(Some(self.id.clone()), outcome, why) }))
    }
}
