//! How long a side takes over a move.

use rand::RngExt;

use super::Dice;

#[derive(Clone, Copy)]
pub(super) enum Pace {
    /// Log-normal, with a long pause now and then, on top of the time that two taps take.
    Person {
        median_ms: f64,
        spread: f64,
    },
    /// With `pauses`, one move in twenty takes ten times as long.
    Uniform {
        from_ms: f64,
        to_ms: f64,
        pauses: bool,
    },
    Normal {
        mean_ms: f64,
        deviation_ms: f64,
    },
}

fn normal(dice: &mut Dice) -> f64 {
    // Twelve uniform draws are near enough.
    (0..12).map(|_| dice.random::<f64>()).sum::<f64>() - 6.0
}

impl Pace {
    pub(super) fn of_a_person(dice: &mut Dice) -> Pace {
        Pace::Person {
            median_ms: dice.random_range(900.0..5000.0),
            spread: dice.random_range(0.55..1.1),
        }
    }

    pub(super) fn think_ms(self, dice: &mut Dice) -> u64 {
        let ms = match self {
            Pace::Person { median_ms, spread } => {
                let pause = if dice.random_ratio(1, 40) { 4.0 } else { 1.0 };
                dice.random_range(300.0..700.0)
                    + (median_ms * (spread * normal(dice)).exp() * pause).min(110_000.0)
            }
            Pace::Uniform { from_ms, to_ms, pauses } => {
                dice.random_range(from_ms..to_ms)
                    * if pauses && dice.random_ratio(1, 20) { 10.0 } else { 1.0 }
            }
            Pace::Normal { mean_ms, deviation_ms } => mean_ms + deviation_ms * normal(dice),
        };
        ms.max(1.0) as u64
    }
}
