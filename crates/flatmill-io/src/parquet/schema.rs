//! How each type is stored and declared.

use arrow_schema::{Field, Schema};
use flatmill_core::value::Type;

use super::ids::{
    converted_type, decimal_type, field_repetition_type, logical_type, schema_element, time_type, time_unit,
};
use super::thrift::{self, Fields};

/// Parquet's physical types, by their codes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Physical {
    Boolean = 0,
    Int32 = 1,
    Int64 = 2,
    Double = 5,
    Bytes = 6,
    /// A big-endian `i128`.
    FixedBytes = 7,
}

impl Physical {
    pub(super) fn of(ty: Type) -> Physical {
        match ty {
            Type::Boolean => Physical::Boolean,
            Type::Date | Type::Decimal { precision: ..=9, .. } => Physical::Int32,
            Type::Integer | Type::Time | Type::DateTime | Type::Decimal { precision: ..=18, .. } => Physical::Int64,
            Type::Decimal { .. } => Physical::FixedBytes,
            Type::Float => Physical::Double,
            Type::Text => Physical::Bytes,
        }
    }
}

pub(super) fn type_of(field: &Field) -> Type {
    Type::of(field.data_type())
}

/// Appends the `SchemaElement`s: the root, then one for each column.
pub(super) fn elements(out: &mut Vec<u8>, schema: &Schema) {
    thrift::structure(out, |root| {
        root.binary(schema_element::NAME, b"schema");
        root.i32(schema_element::NUM_CHILDREN, schema.fields().len() as i32);
    });
    for field in schema.fields() {
        thrift::structure(out, |element| declare(element, field));
    }
}

fn declare(element: &mut Fields, field: &Field) {
    let ty = type_of(field);
    element.i32(schema_element::TYPE, Physical::of(ty) as i32);
    if Physical::of(ty) == Physical::FixedBytes {
        element.i32(schema_element::TYPE_LENGTH, size_of::<i128>() as i32);
    }
    element.i32(schema_element::REPETITION_TYPE, field_repetition_type::OPTIONAL);
    element.binary(schema_element::NAME, field.name().as_bytes());
    annotate(element, ty);
}

/// Says what the stored values mean, both as a logical type and as the older converted type.
///
/// The format requires both, even for times that are not in UTC, and some readers know only the older one.
fn annotate(element: &mut Fields, ty: Type) {
    let local_micros = |time: &mut Fields| {
        time.bool(time_type::IS_ADJUSTED_TO_UTC, false);
        time.structure(time_type::UNIT, |unit| unit.choice(time_unit::MICROS));
    };
    match ty {
        Type::Integer | Type::Float | Type::Boolean => {}
        Type::Text => {
            element.i32(schema_element::CONVERTED_TYPE, converted_type::UTF8);
            element.structure(schema_element::LOGICAL_TYPE, |logical| logical.choice(logical_type::STRING));
        }
        Type::Decimal { precision, scale } => {
            element.i32(schema_element::CONVERTED_TYPE, converted_type::DECIMAL);
            element.i32(schema_element::SCALE, scale.into());
            element.i32(schema_element::PRECISION, precision.into());
            element.structure(schema_element::LOGICAL_TYPE, |logical| {
                logical.structure(logical_type::DECIMAL, |decimal| {
                    decimal.i32(decimal_type::SCALE, scale.into());
                    decimal.i32(decimal_type::PRECISION, precision.into());
                });
            });
        }
        Type::Date => {
            element.i32(schema_element::CONVERTED_TYPE, converted_type::DATE);
            element.structure(schema_element::LOGICAL_TYPE, |logical| logical.choice(logical_type::DATE));
        }
        Type::Time => {
            element.i32(schema_element::CONVERTED_TYPE, converted_type::TIME_MICROS);
            element
                .structure(schema_element::LOGICAL_TYPE, |logical| logical.structure(logical_type::TIME, local_micros));
        }
        Type::DateTime => {
            element.i32(schema_element::CONVERTED_TYPE, converted_type::TIMESTAMP_MICROS);
            element.structure(schema_element::LOGICAL_TYPE, |logical| {
                logical.structure(logical_type::TIMESTAMP, local_micros)
            });
        }
    }
}
