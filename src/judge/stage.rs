//! What every stage of a block needs to know.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::KnownLabels;
use crate::array::{Converted, Operand, Pacer};
use crate::scan::{Found, Scan};
use crate::simd::{Buffer, Lane, WORD, Word, equal};
use crate::{Argument, Error, Fault, Job};

pub(crate) struct Stage<'a> {
    pub job: &'a Job<'a>,
    pub level: Level,
    pub pacer: &'a Pacer,
    /// The block's rows among the job's.
    pub rows: Range<usize>,
    /// Whether each row's prediction is wanted, and not only whether it is a hit.
    pub with_predictions: bool,
    /// From an earlier model on the same rows.
    pub known: Option<KnownLabels<'a>>,
}

impl Stage<'_> {
    pub fn read<'a, T: Converted>(
        &self,
        operand: &'a Operand<'_>,
        buffer: &'a mut Buffer,
    ) -> &'a [Word<T>] {
        operand.read(self.level, self.pacer, self.rows.clone(), buffer)
    }

    pub(super) fn convert<T: Converted>(&self, operand: &Operand<'_>, out: &mut [T]) {
        operand.convert(self.level, self.pacer, self.rows.clone(), out);
    }

    /// Writes the counted rows in which both hold the same class to `out`.
    pub fn mark_same<L: Lane>(&self, [a, b]: [&[Word<L>]; 2], counted: &[u64], out: &mut [u64]) {
        let words = a.iter().zip(b).zip(counted).zip(out);
        dispatch!(self.level, simd => for (((a, b), counted), out) in self.pacer.paced(words, 10 * size_of::<L>()) {
            *out = counted & equal(simd, a, b);
        });
    }

    /// The scan of these rows of the block.
    #[inline]
    pub(super) fn scan<'a>(
        &'a self,
        operand: &'a Operand<'a>,
        rows: Range<usize>,
        scratch: &'a mut Buffer,
        out: Found<'a>,
    ) -> Scan<'a> {
        let rows = self.rows.start + rows.start..self.rows.start + rows.end;
        Scan { level: self.level, pacer: self.pacer, operand, rows, scratch, out }
    }

    /// The error for a bad value in a row of the block.
    pub fn refuse(
        &self,
        argument: Argument,
        operand: &Operand<'_>,
        row: usize,
        fault: Fault,
    ) -> Error {
        let row = self.rows.start + row;
        self.job.bad_value(argument, row, operand.describe(row), fault)
    }

    /// The error for an id that names no class.
    pub(super) fn refuse_id(&self, argument: Argument, operand: &Operand<'_>, row: usize) -> Error {
        let fault = self.job.classes.fault(operand.id_at(self.rows.start + row));
        self.refuse(argument, operand, row, fault)
    }
}

/// Fails with the first of these rows of a block's `word`th word, if there are any.
#[cfg_attr(optimized, inline(always))]
pub(super) fn none_of(bad_rows: u64, word: usize) -> Result<(), usize> {
    if bad_rows == 0 { Ok(()) } else { Err(word * WORD + bad_rows.trailing_zeros() as usize) }
}
