//! What the benchmarks share.

pub mod python;
pub mod raw_opencl;

use std::time::Instant;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The seconds that each side took in each round. The sides take turns, starting with a different
/// one each round, after a round that warms them up.
pub fn interleave<const N: usize>(
    rounds: usize,
    sides: [&mut dyn FnMut() -> Result; N],
) -> Result<[Vec<f64>; N]> {
    let mut sides = sides.map(|side| move || timed(&mut *side));
    take_turns(rounds, sides.each_mut().map(|side| side as _))
}

/// The same for sides that time themselves.
pub fn take_turns<const N: usize>(
    rounds: usize,
    sides: [&mut dyn FnMut() -> Result<f64>; N],
) -> Result<[Vec<f64>; N]> {
    let mut seconds = [const { Vec::new() }; N];
    for round in 0..=rounds {
        for side in (0..N).map(|turn| (turn + round) % N) {
            let time = sides[side]()?;
            seconds[side].extend((round > 0).then_some(time));
        }
    }
    Ok(seconds)
}

/// The seconds that some work takes.
pub fn timed(work: impl FnOnce() -> Result) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

/// The median, with the quartiles after it.
pub fn summary(values: impl IntoIterator<Item = f64>) -> String {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    let [low, median, high] = [1, 2, 3].map(|quarter| values[values.len() * quarter / 4]);
    format!("{median:.2} ({low:.2} to {high:.2})")
}

/// The ratio of two sides in each round.
pub fn ratios<'a>(above: &'a [f64], below: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
    above.iter().zip(below).map(|(above, below)| above / below)
}
