//! How Slurm writes times, amounts and ids. Each parser gives `None` for text that is not of its kind.

use jiff::civil::DateTime;

/// Milliseconds on a clock with no zone, from ISO's form or from seconds (`SLURM_TIME_FORMAT=%s`).
pub fn instant(text: &str) -> Option<u64> {
    match text.parse::<u64>() {
        Ok(seconds) => seconds.checked_mul(1000),
        Err(_) => crate::time::since_epoch(text.parse::<DateTime>().ok()?),
    }
}

/// Milliseconds, from `[D-]HH:MM:SS` or `MM:SS[.mmm]`.
pub fn duration(text: &str) -> Option<u64> {
    let (days, clock) = text.split_once('-').unwrap_or(("0", text));
    let (rest, seconds) = clock.rsplit_once(':')?;
    let (hours, minutes) = rest.split_once(':').unwrap_or(("0", rest));
    let parts = [(days, 86_400.0), (hours, 3600.0), (minutes, 60.0), (seconds, 1.0)];
    crate::time::from_seconds(parts.iter().map(|(part, unit)| Some(number(part)? * unit)).sum::<Option<f64>>()?)
}

pub fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0)
}

/// A number with an optional suffix that is a power of 1024. A bare one is multiplied by `bare`.
fn scaled(text: &str, bare: f64) -> Option<f64> {
    let power = text.chars().next_back().and_then(|suffix| "KMGTP".find(suffix));
    match power {
        Some(power) => Some(number(&text[..text.len() - 1])? * 1024f64.powi(power as i32 + 1)),
        None => Some(number(text)? * bare),
    }
}

/// Large counts are written as `1.50K`.
pub fn count(text: &str) -> Option<u64> {
    Some(scaled(text, 1.0)?.round() as u64)
}

pub fn mebibytes(text: &str) -> Option<f64> {
    const MIB: f64 = 1024.0 * 1024.0;
    Some(scaled(text, MIB)? / MIB)
}

/// A job's total MiB from `ReqMem`, which ends in `n` when it is for each node and in `c` for each CPU.
pub fn requested_memory(text: &str, nodes: u64, cpus: u64) -> Option<f64> {
    /// Some versions print their "for each CPU" flag as part of the number.
    const FLAG: f64 = (1u64 << 31) as f64;
    let amount = mebibytes(text.trim_end_matches(['n', 'c', '?']))?;
    Some(match text.chars().next_back() {
        _ if amount >= FLAG => (amount - FLAG) * cpus as f64,
        Some('c') => amount * cpus as f64,
        Some('n') => amount * nodes as f64,
        _ => amount,
    })
}

/// One entry of a list such as `cpu=8,mem=62.50G,node=1`.
pub fn tres<'a>(list: &'a str, name: &str) -> Option<&'a str> {
    list.split(',').find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='))
}

/// `gres/gpu=2` is the total; entries by model, such as `gres/gpu:a100=2`, repeat it.
pub fn tres_gpus(list: &str) -> u64 {
    let by_model = list.split(',').filter_map(|entry| count(entry.strip_prefix("gres/gpu:")?.split_once('=')?.1));
    tres(list, "gres/gpu").and_then(count).unwrap_or_else(|| by_model.fold(0, u64::saturating_add))
}

/// From the older form: `gpu`, `gpu:2` or `gpu:model:2`.
pub fn gres_gpus(list: &str) -> u64 {
    let gpus = list.split(',').filter(|entry| entry.split(':').next() == Some("gpu"));
    gpus.map(|entry| entry.rsplit(':').next().and_then(count).unwrap_or(1)).fold(0, u64::saturating_add)
}

/// How many jobs an id stands for: one, or several as in `7_[1-9:2,20%4]`.
pub fn array_size(id: &str) -> Option<u64> {
    let Some((_, ranges)) = id.split_once("_[") else { return Some(1) };
    let size = |range: &str| {
        let (range, step) = range.split_once(':').unwrap_or((range, "1"));
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let span = last.parse::<u32>().ok()?.checked_sub(first.parse().ok()?)?;
        Some(u64::from(span.checked_div(step.parse().ok()?)?) + 1)
    };
    ranges.strip_suffix(']')?.split('%').next()?.split(',').map(size).sum()
}
