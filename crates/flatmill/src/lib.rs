//! flatmill
