//! The numbers that `parquet.thrift` gives to fields and to the values of enums, under the names that they have there.
//!
//! There is a module for each struct, union or enum, with only the members that this writer uses.

/// The fields of `FileMetaData`.
pub mod file_meta_data {
    pub const VERSION: u8 = 1;
    pub const SCHEMA: u8 = 2;
    pub const NUM_ROWS: u8 = 3;
    pub const ROW_GROUPS: u8 = 4;
    pub const KEY_VALUE_METADATA: u8 = 5;
    pub const CREATED_BY: u8 = 6;
    pub const COLUMN_ORDERS: u8 = 7;
}

/// The fields of `KeyValue`.
pub mod key_value {
    pub const KEY: u8 = 1;
    pub const VALUE: u8 = 2;
}

/// The choices of the union `ColumnOrder`.
pub mod column_order {
    pub const TYPE_ORDER: u8 = 1;
}

/// The fields of `RowGroup`.
pub mod row_group {
    pub const COLUMNS: u8 = 1;
    pub const TOTAL_BYTE_SIZE: u8 = 2;
    pub const NUM_ROWS: u8 = 3;
    pub const FILE_OFFSET: u8 = 5;
    pub const TOTAL_COMPRESSED_SIZE: u8 = 6;
}

/// The fields of `ColumnChunk`.
pub mod column_chunk {
    pub const FILE_OFFSET: u8 = 2;
    pub const META_DATA: u8 = 3;
}

/// The fields of `ColumnMetaData`.
pub mod column_meta_data {
    pub const TYPE: u8 = 1;
    pub const ENCODINGS: u8 = 2;
    pub const PATH_IN_SCHEMA: u8 = 3;
    pub const CODEC: u8 = 4;
    pub const NUM_VALUES: u8 = 5;
    pub const TOTAL_UNCOMPRESSED_SIZE: u8 = 6;
    pub const TOTAL_COMPRESSED_SIZE: u8 = 7;
    pub const DATA_PAGE_OFFSET: u8 = 9;
    pub const DICTIONARY_PAGE_OFFSET: u8 = 11;
    pub const STATISTICS: u8 = 12;
}

/// The fields of `Statistics`.
pub mod statistics {
    pub const NULL_COUNT: u8 = 3;
    pub const MAX_VALUE: u8 = 5;
    pub const MIN_VALUE: u8 = 6;
    pub const IS_MAX_VALUE_EXACT: u8 = 7;
    pub const IS_MIN_VALUE_EXACT: u8 = 8;
}

/// The fields of `PageHeader`.
pub mod page_header {
    pub const TYPE: u8 = 1;
    pub const UNCOMPRESSED_PAGE_SIZE: u8 = 2;
    pub const COMPRESSED_PAGE_SIZE: u8 = 3;
    pub const DATA_PAGE_HEADER: u8 = 5;
    pub const DICTIONARY_PAGE_HEADER: u8 = 7;
}

/// The fields of `DataPageHeader`.
pub mod data_page_header {
    pub const NUM_VALUES: u8 = 1;
    pub const ENCODING: u8 = 2;
    pub const DEFINITION_LEVEL_ENCODING: u8 = 3;
    pub const REPETITION_LEVEL_ENCODING: u8 = 4;
}

/// The fields of `DictionaryPageHeader`.
pub mod dictionary_page_header {
    pub const NUM_VALUES: u8 = 1;
    pub const ENCODING: u8 = 2;
}

/// The fields of `SchemaElement`.
pub mod schema_element {
    pub const TYPE: u8 = 1;
    pub const TYPE_LENGTH: u8 = 2;
    pub const REPETITION_TYPE: u8 = 3;
    pub const NAME: u8 = 4;
    pub const NUM_CHILDREN: u8 = 5;
    pub const CONVERTED_TYPE: u8 = 6;
    pub const SCALE: u8 = 7;
    pub const PRECISION: u8 = 8;
    pub const LOGICAL_TYPE: u8 = 10;
}

/// The choices of the union `LogicalType`.
pub mod logical_type {
    pub const STRING: u8 = 1;
    pub const DECIMAL: u8 = 5;
    pub const DATE: u8 = 6;
    pub const TIME: u8 = 7;
    pub const TIMESTAMP: u8 = 8;
}

/// The fields of `DecimalType`.
pub mod decimal_type {
    pub const SCALE: u8 = 1;
    pub const PRECISION: u8 = 2;
}

/// The fields of `TimeType`, and of `TimestampType`, which has the same.
pub mod time_type {
    pub const IS_ADJUSTED_TO_UTC: u8 = 1;
    pub const UNIT: u8 = 2;
}

/// The choices of the union `TimeUnit`.
pub mod time_unit {
    pub const MICROS: u8 = 2;
}

/// The values of `Encoding`.
pub mod encoding {
    pub const PLAIN: i32 = 0;
    pub const RLE: i32 = 3;
    pub const RLE_DICTIONARY: i32 = 8;
}

/// The values of `PageType`.
pub mod page_type {
    pub const DATA_PAGE: i32 = 0;
    pub const DICTIONARY_PAGE: i32 = 2;
}

/// The values of `FieldRepetitionType`.
pub mod field_repetition_type {
    pub const OPTIONAL: i32 = 1;
}

/// The values of `CompressionCodec`.
pub mod compression_codec {
    pub const UNCOMPRESSED: i32 = 0;
    pub const SNAPPY: i32 = 1;
    pub const GZIP: i32 = 2;
    pub const ZSTD: i32 = 6;
}

/// The values of `ConvertedType`.
pub mod converted_type {
    pub const UTF8: i32 = 0;
    pub const DECIMAL: i32 = 5;
    pub const DATE: i32 = 6;
    pub const TIME_MICROS: i32 = 8;
    pub const TIMESTAMP_MICROS: i32 = 10;
}
