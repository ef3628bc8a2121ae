//! Taking figures and printing them.

use std::fmt::Display;
use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::time::{ClockId, clock_gettime};
use nix::unistd::Pid;

pub fn heading(title: impl Display) {
    println!("\n{title}");
}

pub fn figure(name: &str, value: impl Display) {
    println!("  {name:<46}{value}");
}

pub fn seconds(name: &str, time: Duration) {
    figure(name, format_args!("{:.2} s", time.as_secs_f64()));
}

pub fn spread(name: &str, mut times: Vec<Duration>) {
    times.sort();
    let at = |fraction: f64| times[((times.len() - 1) as f64 * fraction).round() as usize].as_secs_f64() * 1e3;
    let (median, high, trials) = (at(0.5), at(0.95), times.len());
    figure(name, format_args!("{median:7.2} ms median, {high:7.2} ms at the 95th percentile of {trials}"));
}

/// Times `trial`, one after another, with each number below `trials`.
pub async fn time<T>(name: &str, trials: u32, mut trial: impl AsyncFnMut(usize) -> Result<T>) -> Result<Vec<T>> {
    let (mut times, mut answers) = (Vec::new(), Vec::new());
    for number in 0..trials as usize {
        let start = Instant::now();
        answers.push(trial(number).await.context(name.to_owned())?);
        times.push(start.elapsed());
    }
    spread(name, times);
    Ok(answers)
}

/// On all of a process's threads.
pub fn cpu_time(process: u32) -> Result<Duration> {
    Ok(clock_gettime(ClockId::pid_cpu_clock_id(Pid::from_raw(process as i32))?)?.into())
}

/// In bytes: one of the kernel's counts, such as `VmRSS`.
pub fn memory(process: u32, count: &str) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix(count)).context("the kernel gives no such count")?;
    Ok(line.trim_matches(|c: char| !c.is_ascii_digit()).parse::<u64>()? << 10)
}

pub fn peak_memory(process: u32) -> Result<()> {
    figure("the host's peak memory", format_args!("{} MiB", memory(process, "VmHWM")? >> 20));
    Ok(())
}
