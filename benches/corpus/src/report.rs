//! The table and the chart.

/// Columns of the chart for each factor of two, and on each side of 1.
const OCTAVE: usize = 6;
const REACH: usize = 4 * OCTAVE;

/// One kernel's median times, in seconds.
pub struct Row {
    pub name: &'static str,
    pub rust: f64,
    pub c: Option<f64>,
    pub ispc: Option<f64>,
}

pub fn print_heading() {
    let [kernel, rust, c, ispc, ratio] = ["kernel", "Rust, ms", "C, ms", "ISPC, ms", "ratio"];
    println!("\n{kernel:<18} {rust:>9} {c:>9} {ratio:>6} {ispc:>9} {ratio:>6}");
}

pub fn print_row(row: &Row) {
    let peer = |time: Option<f64>| match time {
        Some(time) => format!("{:>9.2} {:>6.2}", time * 1e3, time / row.rust),
        None => format!("{:>9} {:>6}", "-", "-"),
    };
    println!("{:<18} {:>9.2} {} {}", row.name, row.rust * 1e3, peer(row.c), peer(row.ispc));
}

/// Charts how many times as fast the Rust is as a peer, from the worst kernel to the best.
pub fn print_chart(peer: &str, rows: &[Row], time: fn(&Row) -> Option<f64>) {
    let mut ratios: Vec<_> =
        rows.iter().filter_map(|row| Some((row.name, time(row)? / row.rust))).collect();
    ratios.sort_by(|a, b| a.1.total_cmp(&b.1));
    let Some(&(worst, lowest)) = ratios.first() else { return };
    let ticks = ["1/16", "1/8", "1/4", "1/2", "1", "2", "4", "8", "16"];
    let axis = ticks.map(|tick| format!("{tick:<OCTAVE$}")).concat();
    println!("\nTimes as fast as {peer}\n{:26}{}", "", axis.trim_end());
    for (name, ratio) in &ratios {
        println!("{name:<18} {ratio:>6.2} {}", bar(*ratio));
    }
    let count = ratios.len();
    let mean = (ratios.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>() / count as f64).exp();
    println!("Against {peer}: geometric mean {mean:.2} of {count}, worst {lowest:.2} ({worst})");
}

fn bar(ratio: f64) -> String {
    let bar = "#".repeat(REACH.min((ratio.log2().abs() * OCTAVE as f64).round() as usize));
    if ratio < 1.0 { format!("{bar:>REACH$}|") } else { format!("{:REACH$}|{bar}", "") }
}
