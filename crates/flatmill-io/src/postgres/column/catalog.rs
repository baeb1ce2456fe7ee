//! Finds out from the server's catalog what a column's type is made of.

use std::collections::HashMap;

use tokio_postgres::Row;
use tokio_postgres::types::Type as Known;

use super::number::{MOST_DECIMALS, MOST_WHOLE_DIGITS};
use super::scalar::Scalar;
use super::shape::Shape;
use crate::postgres::connection::Connection;
use crate::postgres::failure::PostgresFailure;

/// `inner_type` is what a domain, an array or a range is built on. Sets of ranges are looked up by way of JSON, since
/// servers before version 14 lack that column.
const TYPE: &str = "
    SELECT typtype::text AS kind, typname::text AS name, format_type(t.oid, $2) AS declared,
        typtypmod, typnotnull, typdefault IS NOT NULL AS has_default, typrelid,
        typinput = 'array_in'::regproc AS is_array, current_setting('server_version_num')::int >= 140000 AS has_infinity,
        coalesce(nullif(typbasetype, 0), nullif(typelem, 0), (
            SELECT rngsubtype FROM pg_range r WHERE t.oid::text IN (rngtypid::text, to_jsonb(r) ->> 'rngmultitypid')
        ), 0) AS inner_type,
        EXISTS (SELECT FROM pg_constraint WHERE contypid = t.oid AND contype = 'c') AS has_checks,
        ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid) AS labels
    FROM pg_type t WHERE t.oid = $1";
const ROW_FIELDS: &str = "SELECT atttypid, atttypmod FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum";
const MONEY: &str = r"SELECT scale(0::money::numeric), coalesce(substring(1.5::money::text FROM E'1(\\D+)5'), '.')";

#[derive(Clone)]
pub(in crate::postgres) struct ColumnType {
    /// As a statement spells it, such as `numeric(9,2)` or a domain's name.
    pub declared: String,
    pub(super) shape: Shape,
    /// Whether it is a domain that is `NOT NULL`, that has a default, or that has a `CHECK`.
    pub is_required: bool,
    pub has_default: bool,
    pub(super) has_checks: bool,
}

pub(in crate::postgres) struct Catalog<'c> {
    connection: &'c Connection,
    known: HashMap<(u32, i32), ColumnType>,
}

impl<'c> Catalog<'c> {
    pub(in crate::postgres) fn new(connection: &'c Connection) -> Catalog<'c> {
        Catalog { connection, known: HashMap::new() }
    }

    /// `modifier` is a length, or a precision and a scale, as the catalog packs them. It is -1 for none.
    pub(in crate::postgres) fn column_type(&mut self, id: u32, modifier: i32) -> Result<ColumnType, PostgresFailure> {
        if let Some(known) = self.known.get(&(id, modifier)) {
            return Ok(known.clone());
        }
        let row = self.connection.wait(self.connection.client.query_one(TYPE, &[&id, &modifier]))?;
        let found = if row.get::<_, &str>("kind") == "d" {
            let base = self.column_type(row.get("inner_type"), row.get("typtypmod"))?;
            ColumnType {
                declared: row.get("declared"),
                is_required: base.is_required || row.get("typnotnull"),
                has_default: row.get("has_default"),
                has_checks: base.has_checks || row.get("has_checks"),
                ..base
            }
        } else {
            ColumnType {
                declared: row.get("declared"),
                shape: self.shape(id, modifier, &row)?,
                is_required: false,
                has_default: false,
                has_checks: false,
            }
        };
        self.known.insert((id, modifier), found.clone());
        Ok(found)
    }

    /// `row` is what [`TYPE`] gives for a type that is no domain.
    fn shape(&mut self, id: u32, modifier: i32, row: &Row) -> Result<Shape, PostgresFailure> {
        let connection = self.connection;
        let mut shape_of = |id, modifier| self.column_type(id, modifier).map(|found| found.shape);
        Ok(match row.get("kind") {
            _ if row.get("is_array") => Shape::Array(shape_of(row.get("inner_type"), modifier)?.into()),
            "r" | "m" => Shape::Range(shape_of(row.get("inner_type"), -1)?.into()),
            "c" => {
                let fields = connection.wait(connection.client.query(ROW_FIELDS, &[&row.get::<_, u32>("typrelid")]))?;
                Shape::Row(fields.iter().map(|field| shape_of(field.get(0), field.get(1))).collect::<Result<_, _>>()?)
            }
            "e" => Shape::Scalar(Scalar::Enum(row.get::<_, Vec<String>>("labels").into_iter().collect())),
            _ if id == Known::MONEY.oid() => {
                let money = connection.wait(connection.client.query_one(MONEY, &[]))?;
                Shape::Scalar(Scalar::Money { decimals: money.get::<_, i32>(0) as u8, point: money.get(1) })
            }
            // This type of an extension has no fixed number.
            _ if row.get::<_, &str>("name") == "citext" => Shape::Scalar(Scalar::Text(usize::MAX)),
            _ => Shape::Scalar(
                Known::from_oid(id).map_or(Scalar::Other, |known| built_in(&known, modifier, row.get("has_infinity"))),
            ),
        })
    }
}

/// `has_infinity` says whether the server has such a `numeric`.
fn built_in(known: &Known, modifier: i32, has_infinity: bool) -> Scalar {
    // The catalog adds 4 to a length, and to a precision and scale.
    let size = i64::from(modifier) - 4;
    let decimals_of_seconds = u32::try_from(modifier).unwrap_or(6).min(6);
    match *known {
        Known::TEXT | Known::VARCHAR | Known::BPCHAR => Scalar::Text(usize::try_from(size).unwrap_or(usize::MAX)),
        Known::NAME => Scalar::ShortText(63),
        Known::CHAR => Scalar::ShortText(1),
        Known::INT2 => Scalar::Integer(2),
        Known::INT4 => Scalar::Integer(4),
        Known::INT8 => Scalar::Integer(8),
        Known::NUMERIC if size < 0 => {
            Scalar::Numeric { whole: MOST_WHOLE_DIGITS, decimals: MOST_DECIMALS, holds_infinity: has_infinity }
        }
        Known::NUMERIC => {
            // The scale is a signed number of 11 bits.
            let decimals = ((size & 0x7ff) ^ 0x400) - 0x400;
            Scalar::Numeric { whole: (size >> 16) - decimals, decimals, holds_infinity: false }
        }
        Known::OID | Known::XID | Known::CID => Scalar::Unsigned,
        Known::FLOAT4 => Scalar::Real,
        Known::FLOAT8 => Scalar::Double,
        Known::BOOL => Scalar::Boolean,
        Known::DATE => Scalar::Date,
        Known::TIME => Scalar::Time(decimals_of_seconds),
        Known::TIMETZ => Scalar::TimeWithOffset(decimals_of_seconds),
        Known::TIMESTAMP => Scalar::Timestamp(decimals_of_seconds),
        Known::TIMESTAMPTZ => Scalar::Instant(decimals_of_seconds),
        Known::INTERVAL => Scalar::Interval(modifier),
        Known::UUID => Scalar::Uuid,
        Known::JSON => Scalar::Json,
        Known::JSONB => Scalar::Jsonb,
        _ => Scalar::Other,
    }
}
