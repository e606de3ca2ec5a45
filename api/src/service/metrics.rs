use prometheus::core::Collector;
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts,
    Registry, TextEncoder, exponential_buckets,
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
}

fn add<C: Collector + Clone + 'static>(
    registry: &Registry,
    made: prometheus::Result<C>,
) -> prometheus::Result<C> {
    let collector = made?;
    registry.register(Box::new(collector.clone())).map(|()| collector)
}

impl Metrics {
    pub(super) fn new() -> prometheus::Result<Metrics> {
        let registry = Registry::new_custom(Some("sodtori".into()), None)?;
        let counters =
            |name, help, labels| add(&registry, IntCounterVec::new(Opts::new(name, help), labels));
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
            journal_entries: add(
                &registry,
                IntGauge::new("journal_entries", "The journal's length"),
            )?,
            follower_lag: add(&registry, IntGaugeVec::new(lag, &["follower"]))?,
            append_seconds: add(&registry, Histogram::with_opts(appends))?,
            streams: add(&registry, IntGauge::new("open_streams", "Event streams being served"))?,
            registry,
        })
    }
}

impl Service {
    /// The metrics in Prometheus's text format.
    pub(crate) fn scrape(&self) -> Result<String, Problem> {
        let followers = [
            ("gate", self.gate.position()?),
            ("standings", self.standings.position()?),
            ("log", self.tree.position()?),
        ];
        let entries = journal::length(self.db())?;
        self.metrics.streams.set(self.watchers.count() as i64);
        self.metrics.journal_entries.set(entries as i64);
        for (follower, position) in followers {
            self.metrics
                .follower_lag
                .with_label_values(&[follower])
                .set(entries.saturating_sub(position) as i64);
        }
        let text = TextEncoder::new().encode_to_string(&self.metrics.registry.gather());
        text.map_err(|error| ProblemCode::Internal.because(error))
    }
}
