//! Capacities in brackets. Hadoop reads each one twice, as absolute amounts and as a vector, with different quirks;
//! the queue mode picks the reading that counts, but either can refuse the config.

use heddle_resource::{MAX_AMOUNT, MAX_TYPES, Quantity, ResourceTypes, Resources, Unit};

use crate::reader::{Value, decimal};

/// What a capacity says about one resource type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Term {
    Amount(f32),
    Percent(f32),
    Weight(f32),
}

pub(crate) type Vector = [Term; MAX_TYPES];

pub(super) const NOTHING: Vector = [Term::Amount(0.0); MAX_TYPES];

/// Both readings of one value, each if the value has the form for it.
#[derive(Default)]
pub(super) struct Brackets {
    pub amounts: Option<Resources>,
    pub vector: Option<Vector>,
    /// Hadoop drops an undeclared resource from a leaf's vector, but fails on one in a parent's.
    pub undeclared: Option<String>,
}

impl Brackets {
    pub fn read(value: Value, types: &ResourceTypes) -> Self {
        let mut brackets = Self::default();
        if !value.text().contains('[') {
            return brackets;
        }
        let mut readable = true;
        if let Some(list) = inside(value.text(), "") {
            let mut amounts = Resources::ZERO;
            for (name, amount) in pairs(list.trim()) {
                let Some(index) = exact_index(types, name.trim()) else { continue };
                let (digits, unit) = amount.split_at(amount.trim_end_matches(char::is_alphabetic).len());
                let Some(unit) = Unit::named(unit) else { continue };
                let amount = digits.parse().ok().and_then(|number| in_mebibytes(number, unit));
                readable &= amount.is_some();
                amounts[index] = amount.unwrap_or(0).clamp(0, MAX_AMOUNT);
            }
            brackets.amounts = Some(if amounts.memory() == 0 { Resources::ZERO } else { amounts });
        }
        if let Some(list) = inside(&value.text().replace(' ', ""), "%").filter(|list| has_vector_form(list)) {
            let mut vector = NOTHING;
            for (name, amount) in pairs(list) {
                let (digits, suffix) = amount.split_at(amount.find(|c| !is_numeral(c)).unwrap_or(amount.len()));
                if suffix.contains(is_numeral) {
                    continue;
                }
                match (term(digits, suffix), exact_index(types, name)) {
                    (Some(term), Some(index)) => vector[index] = term,
                    (Some(_), None) => brackets.undeclared = Some(name.into()),
                    (None, _) => readable = false,
                }
            }
            brackets.vector = Some(vector);
        }
        if !readable {
            value.expected::<()>("readable: write whole amounts with no spaces in them, as in [memory=16Gi,vcores=4]");
            return Self { amounts: brackets.amounts, vector: Some(NOTHING), undeclared: None };
        }
        brackets
    }

    pub fn is_bracketed(&self) -> bool {
        self.amounts.is_some() || self.vector.is_some()
    }

    /// Where the reading that counts differs from what the text plainly says: the cause and the cure of each.
    pub fn misreadings(&self, text: &str, types: &ResourceTypes, is_legacy: bool, needs_memory: bool) -> Vec<String> {
        const USE_VECTORS: &str = "set yarn.scheduler.capacity.legacy-queue-mode.enabled=false";
        let mut meant = [None; MAX_TYPES];
        let check = |pair: &str| {
            let (name, amount) =
                pair.split_once('=').ok_or_else(|| format!("Hadoop drops {pair:?}: write NAME=AMOUNT"))?;
            let (name, amount) = (name.trim(), amount.trim());
            let index = types.index_of(name).map_err(|cause| cause.to_string())?;
            if exact_index(types, name).is_none() {
                return Err(format!("Hadoop drops {name:?} here: write yarn.io/{name}"));
            } else if meant[index].replace(amount.contains(|c| ('1'..='9').contains(&c))).is_some() {
                return Err(format!("{name} is given twice: keep one"));
            }
            if let Some(digits) = amount.strip_suffix(['%', 'w']) {
                return match digits.trim().chars().all(is_numeral) {
                    _ if is_legacy => Err(format!("Hadoop drops percentages and weights in brackets: {USE_VECTORS}")),
                    true => Ok(()),
                    false => Err(format!("Hadoop misreads {amount:?}: write a plain number before % or w")),
                };
            }
            let amount =
                amount.parse().and_then(|amount| types.amount(index, amount)).map_err(|cause| cause.to_string())?;
            let read = match (is_legacy, self.amounts, self.vector) {
                (true, Some(amounts), _) if amounts.is_zero() => amount,
                (true, Some(amounts), _) => amounts[index],
                (false, _, Some(vector)) if let Term::Amount(read) = vector[index] => read as i64,
                _ => 0,
            };
            let cure = if amount as f32 as i64 == amount || is_legacy { amount } else { amount as f32 as i64 };
            if read == amount { Ok(()) } else { Err(format!("Hadoop reads {pair:?} as {read}: write {name}={cure}")) }
        };
        if is_legacy && self.amounts.is_none() && !text.contains('%') {
            return vec!["Hadoop drops brackets with a space outside them: remove it".into()];
        }
        let list = text.trim().trim_start_matches('[').trim_end_matches(']');
        let mut causes: Vec<_> = crate::reader::split(list, &[',']).map(check).filter_map(Result::err).collect();
        let is_dropped = if is_legacy { self.amounts == Some(Resources::ZERO) } else { meant[0] != Some(true) };
        if causes.is_empty() && needs_memory && is_dropped && meant.contains(&Some(true)) {
            causes.push("Hadoop drops a capacity in which it finds no memory: give some, as in memory=1Gi".into());
        }
        causes
    }
}

/// `50` or `2w`, for every type.
pub(super) fn uniform(text: &str) -> Option<Vector> {
    let text = text.split(['\n', '\r']).next()?.replace(' ', "");
    let (digits, suffix) = text.strip_suffix('w').map_or((text.as_str(), "%"), |digits| (digits, "w"));
    term(digits, suffix).filter(|_| digits.chars().all(is_numeral)).map(|term| [term; MAX_TYPES])
}

/// An unknown suffix is ignored.
fn term(digits: &str, suffix: &str) -> Option<Term> {
    let number: f32 = decimal(digits)?;
    Some(match (suffix, Unit::named(suffix)) {
        ("%", _) => Term::Percent(number),
        ("w", _) => Term::Weight(number),
        ("", _) | (_, None) => Term::Amount(number),
        (_, Some(unit)) => Term::Amount(in_mebibytes(number as i64, unit)? as f32),
    })
}

/// Hadoop converts any amount with a unit to Mi, whatever the resource.
fn in_mebibytes(number: i64, unit: Unit) -> Option<i64> {
    if unit == Unit::ONE || number < 0 {
        return Some(number);
    }
    format!("{number}{}", unit.name()).parse::<Quantity>().ok()?.convert(Unit::MI).map(|(amount, _)| amount)
}

/// `gpu` and `fpga` are not understood here.
fn exact_index(types: &ResourceTypes, name: &str) -> Option<usize> {
    if name == "memory" { Some(0) } else { types.names().position(|known| known == name) }
}

fn inside<'a>(text: &'a str, also_allowed: &str) -> Option<&'a str> {
    let list = text.strip_suffix('\n').unwrap_or(text).strip_prefix('[')?.strip_suffix(']')?;
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.,-= /".contains(c) || also_allowed.contains(c);
    (!list.is_empty() && list.chars().all(is_allowed)).then_some(list)
}

/// Each `=` has something of its own on both sides.
fn has_vector_form(list: &str) -> bool {
    let last = list.matches('=').count();
    last > 0 && list.split('=').enumerate().all(|(at, part)| part.len() > usize::from(at != 0 && at != last))
}

fn pairs(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.split(',').filter_map(|pair| {
        let mut parts = pair.trim_end_matches('=').split('=');
        parts.next().zip(parts.next())
    })
}

fn is_numeral(letter: char) -> bool {
    letter.is_ascii_digit() || letter == '.'
}
