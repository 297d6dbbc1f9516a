//! Columns from Arrow's arrays.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, RecordBatchReader, downcast_dictionary_array};
use arrow_schema::{DataType, TimeUnit};
use rayon::prelude::*;

use super::{Cell, Cells, Frame};
use crate::{Error, Result};

impl Frame {
    /// The fields of the schema are its headings.
    pub fn of_arrow(name: &str, batches: impl RecordBatchReader) -> Result<Self> {
        let headings = batches.schema().fields().iter().map(|field| field.name().clone()).collect();
        Self::new(name, Some(headings), Cells::of_arrow(name, batches)?)
    }
}

impl Cells {
    /// Each column of the table that messages call `name`.
    pub fn of_arrow(name: &str, batches: impl RecordBatchReader) -> Result<Vec<Self>> {
        let mut columns = vec![Self::default(); batches.schema().fields().len()];
        for batch in batches {
            let batch = batch.map_err(|cause| Error::in_file(name, format!("cannot be read: {cause}")))?;
            columns.par_iter_mut().zip(batch.columns()).for_each(|(cells, array)| {
                for row in 0..array.len() {
                    cells.push(cell(array.as_ref(), row));
                }
            });
        }
        Ok(columns)
    }
}

#[inline]
fn cell(array: &dyn Array, row: usize) -> Cell<'_> {
    if array.is_null(row) {
        return Cell::Blank;
    }
    match array.data_type() {
        DataType::Null => Cell::Blank,
        DataType::Utf8 => Cell::Text(array.as_string::<i32>().value(row).into()),
        DataType::LargeUtf8 => Cell::Text(array.as_string::<i64>().value(row).into()),
        DataType::Utf8View => Cell::Text(array.as_string_view().value(row).into()),
        DataType::Boolean => Cell::Truth(array.as_boolean().value(row)),
        DataType::Int8 => integer::<Int8Type>(array, row),
        DataType::Int16 => integer::<Int16Type>(array, row),
        DataType::Int32 => integer::<Int32Type>(array, row),
        DataType::Int64 => integer::<Int64Type>(array, row),
        DataType::UInt8 => integer::<UInt8Type>(array, row),
        DataType::UInt16 => integer::<UInt16Type>(array, row),
        DataType::UInt32 => integer::<UInt32Type>(array, row),
        DataType::UInt64 => integer::<UInt64Type>(array, row),
        DataType::Float16 => Cell::Number(array.as_primitive::<Float16Type>().value(row).into()),
        // Widened directly, 0.1 would become 0.10000000149.
        DataType::Float32 => written_number(array.as_primitive::<Float32Type>().value(row).to_string()),
        DataType::Float64 => Cell::Number(array.as_primitive::<Float64Type>().value(row)),
        DataType::Decimal128(_, ..=0) => Cell::Text(array.as_primitive::<Decimal128Type>().value_as_string(row).into()),
        DataType::Decimal128(..) => written_number(array.as_primitive::<Decimal128Type>().value_as_string(row)),
        DataType::Date32 => moment::<Date32Type>(array, row),
        DataType::Date64 => moment::<Date64Type>(array, row),
        DataType::Timestamp(TimeUnit::Second, _) => moment::<TimestampSecondType>(array, row),
        DataType::Timestamp(TimeUnit::Millisecond, _) => moment::<TimestampMillisecondType>(array, row),
        DataType::Timestamp(TimeUnit::Microsecond, _) => moment::<TimestampMicrosecondType>(array, row),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => moment::<TimestampNanosecondType>(array, row),
        DataType::Time32(TimeUnit::Second) => time_of_day::<Time32SecondType>(array, row),
        DataType::Time32(_) => time_of_day::<Time32MillisecondType>(array, row),
        DataType::Time64(TimeUnit::Microsecond) => time_of_day::<Time64MicrosecondType>(array, row),
        DataType::Time64(_) => time_of_day::<Time64NanosecondType>(array, row),
        DataType::Duration(TimeUnit::Second) => seconds::<DurationSecondType>(array, row, 1.0),
        DataType::Duration(TimeUnit::Millisecond) => seconds::<DurationMillisecondType>(array, row, 1e3),
        DataType::Duration(TimeUnit::Microsecond) => seconds::<DurationMicrosecondType>(array, row, 1e6),
        DataType::Duration(TimeUnit::Nanosecond) => seconds::<DurationNanosecondType>(array, row, 1e9),
        _ => downcast_dictionary_array!(
            array => array.key(row).map_or(Cell::Blank, |key| cell(array.values().as_ref(), key)),
            other => Cell::Unfit(other.to_string())
        ),
    }
}

fn integer<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array, row: usize) -> Cell<'static> {
    Cell::Integer(array.as_primitive::<T>().value(row).into())
}

fn written_number(text: String) -> Cell<'static> {
    Cell::Number(text.parse().expect("a number reads as it is written"))
}

fn seconds<T: ArrowPrimitiveType<Native = i64>>(array: &dyn Array, row: usize, per_second: f64) -> Cell<'static> {
    Cell::Number(array.as_primitive::<T>().value(row) as f64 / per_second)
}

/// In ISO 8601, and in UTC if the column has a time zone. Midnight is the date alone.
fn moment<T: ArrowTemporalType>(array: &dyn Array, row: usize) -> Cell<'static>
where
    i64: From<T::Native>,
{
    let written = array.as_primitive::<T>().value_as_datetime(row).map(|moment| moment.to_string());
    written.map_or(Cell::Blank, |text| Cell::Text(text.trim_end_matches(" 00:00:00").to_owned().into()))
}

fn time_of_day<T: ArrowTemporalType>(array: &dyn Array, row: usize) -> Cell<'static>
where
    i64: From<T::Native>,
{
    array.as_primitive::<T>().value_as_time(row).map_or(Cell::Blank, |time| Cell::Text(time.to_string().into()))
}
