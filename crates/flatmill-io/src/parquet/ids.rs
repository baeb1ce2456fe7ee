//! The numbers that `parquet.thrift` gives to fields and to the values of enums, under the names that they have there.
//!
//! There is a module for each struct, union or enum, with only the members that this writer uses.

/// The fields of `FileMetaData`.
pub(super) mod file_meta_data {
    pub(crate) const VERSION: u8 = 1;
    pub(crate) const SCHEMA: u8 = 2;
    pub(crate) const NUM_ROWS: u8 = 3;
    pub(crate) const ROW_GROUPS: u8 = 4;
    pub(crate) const KEY_VALUE_METADATA: u8 = 5;
    pub(crate) const CREATED_BY: u8 = 6;
    pub(crate) const COLUMN_ORDERS: u8 = 7;
}

/// The fields of `KeyValue`.
pub(super) mod key_value {
    pub(crate) const KEY: u8 = 1;
    pub(crate) const VALUE: u8 = 2;
}

/// The choices of the union `ColumnOrder`.
pub(super) mod column_order {
    pub(crate) const TYPE_ORDER: u8 = 1;
}

/// The fields of `RowGroup`.
pub(super) mod row_group {
    pub(crate) const COLUMNS: u8 = 1;
    pub(crate) const TOTAL_BYTE_SIZE: u8 = 2;
    pub(crate) const NUM_ROWS: u8 = 3;
    pub(crate) const FILE_OFFSET: u8 = 5;
    pub(crate) const TOTAL_COMPRESSED_SIZE: u8 = 6;
}

/// The fields of `ColumnChunk`.
pub(super) mod column_chunk {
    pub(crate) const FILE_OFFSET: u8 = 2;
    pub(crate) const META_DATA: u8 = 3;
}

/// The fields of `ColumnMetaData`.
pub(super) mod column_meta_data {
    pub(crate) const TYPE: u8 = 1;
    pub(crate) const ENCODINGS: u8 = 2;
    pub(crate) const PATH_IN_SCHEMA: u8 = 3;
    pub(crate) const CODEC: u8 = 4;
    pub(crate) const NUM_VALUES: u8 = 5;
    pub(crate) const TOTAL_UNCOMPRESSED_SIZE: u8 = 6;
    pub(crate) const TOTAL_COMPRESSED_SIZE: u8 = 7;
    pub(crate) const DATA_PAGE_OFFSET: u8 = 9;
    pub(crate) const DICTIONARY_PAGE_OFFSET: u8 = 11;
    pub(crate) const STATISTICS: u8 = 12;
}

/// The fields of `Statistics`.
pub(super) mod statistics {
    pub(crate) const NULL_COUNT: u8 = 3;
    pub(crate) const MAX_VALUE: u8 = 5;
    pub(crate) const MIN_VALUE: u8 = 6;
    pub(crate) const IS_MAX_VALUE_EXACT: u8 = 7;
    pub(crate) const IS_MIN_VALUE_EXACT: u8 = 8;
}

/// The fields of `PageHeader`.
pub(super) mod page_header {
    pub(crate) const TYPE: u8 = 1;
    pub(crate) const UNCOMPRESSED_PAGE_SIZE: u8 = 2;
    pub(crate) const COMPRESSED_PAGE_SIZE: u8 = 3;
    pub(crate) const DATA_PAGE_HEADER: u8 = 5;
    pub(crate) const DICTIONARY_PAGE_HEADER: u8 = 7;
}

/// The fields of `DataPageHeader`.
pub(super) mod data_page_header {
    pub(crate) const NUM_VALUES: u8 = 1;
    pub(crate) const ENCODING: u8 = 2;
    pub(crate) const DEFINITION_LEVEL_ENCODING: u8 = 3;
    pub(crate) const REPETITION_LEVEL_ENCODING: u8 = 4;
}

/// The fields of `DictionaryPageHeader`.
pub(super) mod dictionary_page_header {
    pub(crate) const NUM_VALUES: u8 = 1;
    pub(crate) const ENCODING: u8 = 2;
}

/// The fields of `SchemaElement`.
pub(super) mod schema_element {
    pub(crate) const TYPE: u8 = 1;
    pub(crate) const TYPE_LENGTH: u8 = 2;
    pub(crate) const REPETITION_TYPE: u8 = 3;
    pub(crate) const NAME: u8 = 4;
    pub(crate) const NUM_CHILDREN: u8 = 5;
    pub(crate) const CONVERTED_TYPE: u8 = 6;
    pub(crate) const SCALE: u8 = 7;
    pub(crate) const PRECISION: u8 = 8;
    pub(crate) const LOGICAL_TYPE: u8 = 10;
}

/// The choices of the union `LogicalType`.
pub(super) mod logical_type {
    pub(crate) const STRING: u8 = 1;
    pub(crate) const DECIMAL: u8 = 5;
    pub(crate) const DATE: u8 = 6;
    pub(crate) const TIME: u8 = 7;
    pub(crate) const TIMESTAMP: u8 = 8;
}

/// The fields of `DecimalType`.
pub(super) mod decimal_type {
    pub(crate) const SCALE: u8 = 1;
    pub(crate) const PRECISION: u8 = 2;
}

/// The fields of `TimeType`, and of `TimestampType`, which has the same.
pub(super) mod time_type {
    pub(crate) const IS_ADJUSTED_TO_UTC: u8 = 1;
    pub(crate) const UNIT: u8 = 2;
}

/// The choices of the union `TimeUnit`.
pub(super) mod time_unit {
    pub(crate) const MICROS: u8 = 2;
}

/// The values of `Encoding`.
pub(super) mod encoding {
    pub(crate) const PLAIN: i32 = 0;
    pub(crate) const RLE: i32 = 3;
    pub(crate) const RLE_DICTIONARY: i32 = 8;
}

/// The values of `PageType`.
pub(super) mod page_type {
    pub(crate) const DATA_PAGE: i32 = 0;
    pub(crate) const DICTIONARY_PAGE: i32 = 2;
}

/// The values of `FieldRepetitionType`.
pub(super) mod field_repetition_type {
    pub(crate) const OPTIONAL: i32 = 1;
}

/// The values of `CompressionCodec`.
pub(super) mod compression_codec {
    pub(crate) const UNCOMPRESSED: i32 = 0;
    pub(crate) const SNAPPY: i32 = 1;
    pub(crate) const GZIP: i32 = 2;
    pub(crate) const ZSTD: i32 = 6;
}

/// The values of `ConvertedType`.
pub(super) mod converted_type {
    pub(crate) const UTF8: i32 = 0;
    pub(crate) const DECIMAL: i32 = 5;
    pub(crate) const DATE: i32 = 6;
    pub(crate) const TIME_MICROS: i32 = 8;
    pub(crate) const TIMESTAMP_MICROS: i32 = 10;
}
