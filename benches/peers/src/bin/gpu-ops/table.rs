//! Timing two sides, and the rows that report on them.

use peers::{Result, ratios, summary, take_turns};
use streamexecutor::{Device, Stream};

/// Queues one side's work.
pub type Side<'a> = &'a mut dyn FnMut(&Stream) -> Result;

pub struct Table {
    pub device: Device,
    /// Whether sizes are to be tiny, as the stand-in driver needs.
    pub is_small: bool,
    pub has_failed: bool,
}

/// The seconds of each round, on our side and on the peer's.
pub struct Times(Vec<f64>, Option<Vec<f64>>);

impl Table {
    pub fn new(device: Device, is_small: bool) -> Self {
        println!("{}: microseconds on the device, as the median (quartiles)", device.info().name);
        Self { device, is_small, has_failed: false }
    }

    /// Times the sides in turns.
    pub fn time(&self, ours: Side<'_>, peer: Option<Side<'_>>) -> Result<Times> {
        let (stream, rounds) = (self.device.create_stream()?, if self.is_small { 1 } else { 11 });
        // Several calls in a row hide the time that the first takes to arrive.
        let calls = if self.is_small { 1 } else { 5 };
        let seconds = |side: Side<'_>| -> Result<f64> {
            let start = stream.record_timed()?;
            (0..calls).try_for_each(|_| side(&stream))?;
            let end = stream.record_timed()?;
            stream.synchronize()?;
            Ok(end.elapsed_since(&start)?.as_secs_f64() / f64::from(calls))
        };
        let mut ours = || seconds(ours);
        Ok(match peer {
            Some(peer) => {
                let [ours, peer] = take_turns(rounds, [&mut ours, &mut || seconds(peer)])?;
                Times(ours, Some(peer))
            }
            None => take_turns(rounds, [&mut ours]).map(|[ours]| Times(ours, None))?,
        })
    }

    /// Prints what `measure` finds, which has also checked the results.
    pub fn row(
        &mut self,
        name: &str,
        peer_name: &str,
        measure: impl FnOnce(&Self) -> Result<Times>,
    ) {
        let micros = |side: &[f64]| summary(side.iter().map(|seconds| seconds * 1e6));
        let text = match measure(self) {
            Ok(Times(ours, None)) => format!("ours {}", micros(&ours)),
            Ok(Times(ours, Some(peer))) => {
                let ratio = summary(ratios(&peer, &ours));
                format!(
                    "ours {}, {peer_name} {}: {ratio} of its speed",
                    micros(&ours),
                    micros(&peer)
                )
            }
            Err(error) => {
                self.has_failed = true;
                format!("FAILED: {error}")
            }
        };
        println!("  {name:34} {text}");
    }
}

pub fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Result {
    if holds { Ok(()) } else { Err(otherwise().into()) }
}
