//! Arrays of any dtype, laid out at random.

use hitrate::{DType, DType::*, View, bf16, f16};

use super::Choices;
use super::guarded::Guarded;

pub const DTYPES: [DType; 13] = [F32, F64, F16, BF16, Bool, U8, U16, U32, U64, I8, I16, I32, I64];

pub fn is_float(dtype: DType) -> bool {
    matches!(dtype, F16 | BF16 | F32 | F64)
}

/// What `dtype` keeps of `value`.
pub fn rounded(dtype: DType, value: f64) -> f64 {
    encode(dtype, value, &mut Choices::new(0, &[])).1
}

/// The bytes of the element nearest to `value`, and the number that they hold.
fn encode(dtype: DType, value: f64, choices: &mut Choices) -> (Vec<u8>, f64) {
    macro_rules! cast {
        ($type:ty) => {
            ((value as $type).to_ne_bytes().to_vec(), value as $type as f64)
        };
    }
    match dtype {
        Bool if value > 0.0 => (vec![choices.pick(&[1, 1, 2, 128, 255])], 1.0),
        Bool => (vec![0], 0.0),
        U8 => cast!(u8),
        U16 => cast!(u16),
        U32 => cast!(u32),
        U64 => cast!(u64),
        I8 => cast!(i8),
        I16 => cast!(i16),
        I32 => cast!(i32),
        I64 => cast!(i64),
        F32 => cast!(f32),
        F64 => cast!(f64),
        F16 => (f16::from_f64(value).to_ne_bytes().to_vec(), f16::from_f64(value).into()),
        BF16 => (bf16::from_f64(value).to_ne_bytes().to_vec(), bf16::from_f64(value).into()),
    }
}

pub struct Array {
    memory: Guarded,
    pub dtype: DType,
    swapped: bool,
    origin: usize,
    shape: Vec<usize>,
    strides: Vec<isize>,
    class_axis: Option<usize>,
    /// Whether it is passed as a table of separate columns.
    as_columns: bool,
}

impl Array {
    /// An array with these rows and, if there is a `class_axis`, that many `columns` on it.
    pub fn new(
        choices: &mut Choices,
        dtype: DType,
        rows: &[usize],
        class_axis: Option<usize>,
        columns: usize,
    ) -> Self {
        let mut shape = rows.to_vec();
        if let Some(axis) = class_axis {
            shape.insert(axis, columns);
        }
        let mut fastest_first: Vec<_> = (0..shape.len()).rev().collect();
        if choices.one_in(2) {
            for at in 1..shape.len() {
                fastest_first.swap(at, choices.below(at + 1));
            }
        }
        let odd = choices.one_in(3);
        let (mut strides, mut origin, mut span) = (vec![0; shape.len()], 0, dtype.size());
        for axis in fastest_first {
            // Odd layouts have gaps, which need not keep elements aligned, and reversed axes.
            let stride =
                span + if odd { choices.pick(&[0, 0, 0, 1, dtype.size(), span]) } else { 0 };
            let reach = shape[axis].saturating_sub(1) * stride;
            let reversed = odd && choices.one_in(4);
            strides[axis] = if reversed { -(stride as isize) } else { stride as isize };
            origin += if reversed { reach } else { 0 };
            span += reach;
        }
        let mut memory = Guarded::new(span, choices.one_in(2));
        memory.fill(choices.pick(&[0x7f, 0xff, 0x00]));
        let as_columns = shape.len() == 2 && class_axis == Some(1) && choices.one_in(4);
        let swapped = choices.one_in(12);
        Self { memory, dtype, swapped, origin, shape, strides, class_axis, as_columns }
    }

    /// Stores the `row`th row in C order, and replaces `values` with what the dtype kept of them.
    pub fn set_row(&mut self, choices: &mut Choices, mut row: usize, values: &mut [f64]) {
        let mut offset = self.origin as isize;
        for axis in (0..self.shape.len()).rev().filter(|&axis| Some(axis) != self.class_axis) {
            offset += (row % self.shape[axis]) as isize * self.strides[axis];
            row /= self.shape[axis];
        }
        for value in values {
            let (mut bytes, kept) = encode(self.dtype, *value, choices);
            if self.swapped {
                bytes.reverse();
            }
            self.memory[offset as usize..][..bytes.len()].copy_from_slice(&bytes);
            *value = kept;
            offset += self.class_axis.map_or(0, |axis| self.strides[axis]);
        }
    }

    /// Stores a row of one element, and returns what the dtype kept of it.
    pub fn set(&mut self, choices: &mut Choices, row: usize, value: f64) -> f64 {
        let mut values = [value];
        self.set_row(choices, row, &mut values);
        values[0]
    }

    pub fn view(&self) -> View<'_> {
        let Self { memory, dtype, origin, shape, strides, .. } = self;
        let column = |at: usize| {
            let origin = origin.wrapping_add_signed(at as isize * strides[1]);
            View::strided(memory, *dtype, origin, &shape[..1], &strides[..1]).unwrap()
        };
        let view = if self.as_columns {
            View::from_columns(&(0..shape[1]).map(column).collect::<Vec<_>>())
        } else {
            View::strided(memory, *dtype, *origin, shape, strides)
        };
        if self.swapped { view.unwrap().byte_swapped() } else { view.unwrap() }
    }
}

impl std::fmt::Debug for Array {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { dtype, shape, strides, swapped, as_columns, .. } = self;
        write!(
            f,
            "{dtype:?} {shape:?}, strides {strides:?}, swapped: {swapped}, as columns: {as_columns}"
        )
    }
}
