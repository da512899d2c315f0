//! Checks a block's weights, and leaves out the rows of weight 0.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::stage::{Stage, none_of};
use crate::array::{Operand, Pacer};
use crate::simd::{Buffer, Span, Word, bits, load};
use crate::{Argument, Error, Fault, MAX_WEIGHT};

pub(super) fn read<'a>(
    stage: &Stage<'_>,
    operand: &'a Operand<'_>,
    buffer: &'a mut Buffer,
    counted: &mut [u64],
) -> Result<&'a [Word<f64>], Error> {
    let weights = stage.read(operand, buffer);
    dispatch!(stage.level, simd => screen(simd, stage.pacer, weights, counted))
        .map_err(|row| stage.refuse(Argument::SampleWeight, operand, row, Fault::BadWeight))?;
    Ok(weights)
}

#[cfg_attr(optimized, inline(always))]
fn screen<S: Simd>(
    simd: S,
    pacer: &Pacer,
    weights: &[Word<f64>],
    counted: &mut [u64],
) -> Result<(), usize> {
    // As integers, positive floats keep their order, and all other floats lie outside them.
    let positive = Span::<i64>::new(1..=MAX_WEIGHT.to_bits() as i64);
    for (at, (word, counted)) in pacer.paced(weights.iter().zip(counted).enumerate(), 60) {
        let others = positive.outside(simd, bytemuck::cast_ref(word), *counted);
        if others != 0 {
            let zeros =
                bits!(at by S::f64s::LEN => load::<S, S::f64s>(simd, word, at).simd_eq(0.0));
            none_of(others & !zeros, at)?;
            *counted &= !others;
        }
    }
    Ok(())
}
