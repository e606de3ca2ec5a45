use std::sync::atomic::{AtomicU64, Ordering};

use prometheus::core::Collector;
use prometheus::{
    Gauge, Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge,
    IntGaugeVec, Opts, Registry, TextEncoder, exponential_buckets,
};
use sodtori_ledger::journal;

use super::Service;
use crate::{Problem, ProblemCode};

pub(crate) struct Metrics {
    registry: Registry,
    pub(crate) requests: IntCounterVec,
    pub(crate) request_seconds: HistogramVec,
    pub(super) imports: IntCounterVec,
    pub(super) audit_faults: IntCounter,
    pub(super) append_seconds: Histogram,
    streams: IntGauge,
    journal_entries: IntGauge,
    follower_lag: IntGaugeVec,
    ready: IntGauge,
    write_queue: IntGauge,
    write_queue_limit: IntGauge,
    checkpoint_age: Gauge,
    disk: IntGaugeVec,
    /// When the log was last seen to cover the whole journal.
    pub(super) log_level_at_ms: AtomicU64,
}

fn add<C: Collector + Clone + 'static>(
    registry: &Registry,
    made: prometheus::Result<C>,
) -> prometheus::Result<C> {
    let collector = made?;
    registry.register(Box::new(collector.clone())).map(|()| collector)
}

impl Metrics {
    pub(super) fn new(now_ms: u64) -> prometheus::Result<Metrics> {
        let registry = Registry::new_custom(Some("sodtori".into()), None)?;
        let counters =
            |name, help, labels| add(&registry, IntCounterVec::new(Opts::new(name, help), labels));
        let gauge = |name, help| add(&registry, IntGauge::new(name, help));
        let age =
            Gauge::new("checkpoint_age_seconds", "Time since a checkpoint covered the journal");
        let disk = Opts::new("disk_bytes", "Space on the data directory's disk");
        let seconds = HistogramOpts::new("http_request_seconds", "Time until a response begins")
            .buckets(exponential_buckets(0.00025, 2.0, 16)?);
        let appends =
            HistogramOpts::new("append_seconds", "Time to sign a hosted event and make it durable")
                .buckets(seconds.buckets.clone());
        let lag =
            Opts::new("follower_lag_entries", "Journal entries that a follower has yet to see");
        Ok(Metrics {
            requests: counters(
                "http_requests_total",
                "Requests answered",
                &["route", "status"][..],
            )?,
            request_seconds: add(&registry, HistogramVec::new(seconds, &["route"]))?,
            imports: counters("imports_total", "Import documents handled", &["outcome"])?,
            audit_faults: add(
                &registry,
                IntCounter::new("audit_faults_total", "Faults found in the store"),
            )?,
            journal_entries: gauge("journal_entries", "The journal's length")?,
            follower_lag: add(&registry, IntGaugeVec::new(lag, &["follower"]))?,
            append_seconds: add(&registry, Histogram::with_opts(appends))?,
            streams: gauge("open_streams", "Event streams being served")?,
            ready: gauge("ready", "1 while /readyz is green")?,
            write_queue: gauge("write_queue_commits", "Commits waiting for the writer")?,
            write_queue_limit: gauge("write_queue_limit_commits", "Commits that may wait")?,
            checkpoint_age: add(&registry, age)?,
            disk: add(&registry, IntGaugeVec::new(disk, &["space"]))?,
            log_level_at_ms: now_ms.into(),
            registry,
        })
    }
}

impl Service {
    /// The metrics in Prometheus's text format.
    pub(crate) fn scrape(&self) -> Result<String, Problem> {
        let (metrics, load) = (&self.metrics, self.db().store().load());
        // Metrics matter most when the store is out of reach.
        let ready = self.ready();
        metrics.ready.set(ready.is_ok().into());
        if ready.is_ok() || ready.is_err_and(|problem| problem.code == ProblemCode::ReadOnly) {
            self.measure_lag()?;
        }
        metrics.streams.set(self.watchers.count() as i64);
        metrics.write_queue.set(load.queued as i64);
        metrics.write_queue_limit.set(self.settings.write_queue.get().into());
        let level_at_ms = metrics.log_level_at_ms.load(Ordering::Relaxed);
        metrics.checkpoint_age.set(self.now_ms().saturating_sub(level_at_ms) as f64 / 1e3);
        for (space, bytes) in ["free", "total"].into_iter().zip(load.disk.into_iter().flatten()) {
            metrics.disk.with_label_values(&[space]).set(bytes as i64);
        }
        let text = TextEncoder::new().encode_to_string(&metrics.registry.gather());
        text.map_err(|error| ProblemCode::Internal.because(error))
    }

    fn measure_lag(&self) -> Result<(), Problem> {
        let followers = [
            ("gate", self.gate.position()?),
            ("standings", self.standings.position()?),
            ("log", self.tree.position()?),
        ];
        let entries = journal::length(self.db())?;
        self.metrics.journal_entries.set(entries as i64);
        for (follower, position) in followers {
            let lag = self.metrics.follower_lag.with_label_values(&[follower]);
            lag.set(entries.saturating_sub(position) as i64);
        }
        Ok(())
    }
}
