//! The distributions that a SYNTH file describes its jobs with.

use rand::RngExt;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand_distr::{LogNormal, Normal};
use serde::Deserialize;
use serde_json::Value;

/// A named generator: its numbers are the same on every platform.
pub type Dice = rand::rngs::Xoshiro256PlusPlus;

/// Items that are drawn by weight.
pub struct Weighted<T> {
    pub items: Vec<T>,
    index: WeightedIndex<f64>,
}

impl<T> Weighted<T> {
    /// `field` names the weights in a message.
    pub fn new(field: &str, weighted: impl IntoIterator<Item = (T, f64)>) -> Result<Self, String> {
        let (items, weights): (Vec<T>, Vec<f64>) = weighted.into_iter().unzip();
        let index = weights.iter().sum::<f64>().is_finite().then(|| WeightedIndex::new(weights).ok()).flatten();
        let index = index.ok_or_else(|| format!("{field} must be zero or more, and above zero at least once"))?;
        Ok(Self { items, index })
    }

    pub fn position(&self, dice: &mut Dice) -> usize {
        dice.sample(&self.index)
    }

    pub fn draw(&self, dice: &mut Dice) -> &T {
        &self.items[self.position(dice)]
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Written")]
pub enum Sample {
    Constant(f64),
    LogNormal(LogNormal<f64>),
    Normal(Normal<f64>),
    Discrete(Weighted<f64>),
}

#[derive(Deserialize)]
struct Written {
    val: Option<f64>,
    std: Option<f64>,
    dist: Option<String>,
    discrete: Option<Vec<Value>>,
    weights: Option<Vec<f64>>,
}

impl Default for Sample {
    fn default() -> Self {
        Self::Constant(0.0)
    }
}

impl Sample {
    /// With this mean and standard deviation, which are those of the values and not of their logarithms.
    pub fn log_normal(mean: f64, deviation: f64) -> Result<Self, String> {
        match (mean, deviation) {
            _ if mean < 0.0 || deviation < 0.0 => {
                Err(format!("a mean of {mean} and a deviation of {deviation}: neither may be negative"))
            }
            (0.0, _) | (_, 0.0) => Ok(Self::Constant(mean)),
            _ => {
                LogNormal::from_mean_cv(mean, deviation / mean).map(Self::LogNormal).map_err(|error| error.to_string())
            }
        }
    }

    /// Never negative.
    pub fn draw(&self, dice: &mut Dice) -> f64 {
        let value = match self {
            Self::Constant(value) => *value,
            Self::LogNormal(distribution) => distribution.sample(dice),
            Self::Normal(distribution) => distribution.sample(dice),
            Self::Discrete(values) => *values.draw(dice),
        };
        value.max(0.0)
    }

    pub fn whole(&self, dice: &mut Dice) -> u64 {
        self.draw(dice).round() as u64
    }
}

impl TryFrom<Written> for Sample {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        match (written.val, written.std, written.dist.as_deref(), written.discrete) {
            (Some(mean), deviation, None | Some("LOGNORM"), None) => Self::log_normal(mean, deviation.unwrap_or(0.0)),
            (Some(mean), Some(deviation), Some("NORM"), None) => {
                Normal::new(mean, deviation).map(Self::Normal).map_err(|error| error.to_string())
            }
            (None, None, None, Some(values)) => {
                let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok());
                let values: Vec<_> =
                    values.iter().map(number).collect::<Option<_>>().ok_or("`discrete` must list numbers")?;
                let weights = written.weights.unwrap_or_else(|| vec![1.0; values.len()]);
                if weights.len() != values.len() {
                    return Err("`weights` must be as many as the values in `discrete`".into());
                }
                Weighted::new("`weights`", values.into_iter().zip(weights)).map(Self::Discrete)
            }
            _ => Err("a sample is `val`, or `val` with `std` and a `dist` of LOGNORM or NORM, or `discrete`".into()),
        }
    }
}
