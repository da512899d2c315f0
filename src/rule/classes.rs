//! From class ids to class positions.

use foldhash::HashMap;

use crate::array::NOT_AN_ID;
use crate::{Error, Fault};

/// The most classes that a row of scores may have.
pub const MAX_CLASSES: usize = 1 << 24;
/// The most classes that a confusion matrix may have.
pub const MAX_CONFUSION_CLASSES: usize = 1 << 14;
/// The largest id where the ids alone decide the number of classes.
pub const MAX_CLASS_ID: usize = (1 << 22) - 1;

/// Stands for a prediction where a row has none.
pub const NO_CLASS: i32 = -1;
/// Stands for the label of an ignored row.
pub const IGNORED: i32 = -2;
/// Stands for a predicted id that is ignored, and is not one of the classes.
pub const IGNORED_PREDICTION: i32 = -3;

/// Ids spread over at most this many values are looked up in a table.
const MAX_TABLE: u64 = 1 << 16;

/// The ids that name a class, and the position of each.
#[derive(Clone, Debug)]
pub(crate) enum Classes {
    /// Ids are positions below this count.
    Count(usize),
    /// Ids are positions, and the count is not known.
    Growing,
    /// Every id is allowed and none has a position, since ids are only compared with each other.
    Any,
    /// The position of `lowest + i` is `positions[i]`.
    Table {
        count: usize,
        lowest: i64,
        positions: Vec<i32>,
        ids_are_positions: bool,
    },
    Map(HashMap<i64, i32>),
}

impl Classes {
    pub fn listed(ids: &[i64]) -> Result<Self, Error> {
        let map: HashMap<i64, i32> = ids.iter().copied().zip(0..).collect();
        if map.len() < ids.len() || map.contains_key(&NOT_AN_ID) {
            return Err(Error::Options("class_ids must be distinct, and above i64::MIN"));
        }
        Ok(match (ids.iter().min(), ids.iter().max()) {
            (Some(&lowest), Some(&highest)) if highest.abs_diff(lowest) < MAX_TABLE => {
                let positions = (lowest..=highest).map(|id| *map.get(&id).unwrap_or(&NO_CLASS));
                let (count, positions) = (ids.len(), positions.collect());
                let ids_are_positions = ids.iter().copied().eq(0..count as i64);
                Self::Table { count, lowest, positions, ids_are_positions }
            }
            _ => Self::Map(map),
        })
    }

    pub fn count(&self) -> Option<usize> {
        match self {
            Self::Count(count) | Self::Table { count, .. } => Some(*count),
            Self::Map(map) => Some(map.len()),
            Self::Growing | Self::Any => None,
        }
    }

    pub fn position(&self, id: i64) -> Option<i32> {
        let mut position = [NO_CLASS];
        self.look_up(&[id], &mut position);
        Some(position[0]).filter(|&position| position != NO_CLASS)
    }

    /// Writes each id's position, or [`NO_CLASS`].
    #[cfg_attr(optimized, inline(always))]
    pub fn look_up(&self, ids: &[i64], out: &mut [i32]) {
        #[cfg_attr(optimized, inline(always))]
        fn each(ids: &[i64], out: &mut [i32], position: impl Fn(i64) -> i32) {
            for (out, &id) in out.iter_mut().zip(ids) {
                *out = position(id);
            }
        }
        match *self {
            Self::Count(_) | Self::Growing | Self::Any => {
                let bound = self.bound().unwrap_or(0) as u64;
                each(ids, out, |id| if (id as u64) < bound { id as i32 } else { NO_CLASS });
            }
            Self::Table { lowest, ref positions, .. } => {
                let positions = positions.as_slice();
                each(ids, out, |id| {
                    let index = usize::try_from(id.wrapping_sub(lowest)).unwrap_or(usize::MAX);
                    *positions.get(index).unwrap_or(&NO_CLASS)
                });
            }
            Self::Map(ref map) => each(ids, out, |id| *map.get(&id).unwrap_or(&NO_CLASS)),
        }
    }

    /// Where ids are positions, the first id that is too large.
    pub fn bound(&self) -> Option<usize> {
        match self {
            Self::Count(count) => Some(*count),
            Self::Growing => Some(MAX_CLASS_ID + 1),
            Self::Table { count, ids_are_positions: true, .. } => Some(*count),
            _ => None,
        }
    }

    /// Why `id` has no position.
    pub fn fault(&self, id: i64) -> Fault {
        match self {
            _ if id == NOT_AN_ID => Fault::NotAnId,
            Self::Count(count) => Fault::OutOfRange(*count),
            Self::Growing if id < 0 => Fault::NegativeId,
            Self::Growing => Fault::IdTooLarge,
            _ => Fault::UnknownClass,
        }
    }
}
